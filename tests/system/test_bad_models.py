"""Bad input gets one message, with its place and its cause."""

import pytest

MODEL = """\
parameters: {rate: 0.1}
space: {size: [10, 10]}
time: {steps: 3}
regions: {wound: {circle: {at: [5, 5], radius: 2}}}
start: {add: {cell: 20, virus: 5}}
measures: {total: sum(energy)}
types:
  virus: {}
  cell:
    radius: 0.1
    state: {energy: 1, ill: false}
    rules:
      - when: not ill
        do: energy += rate
"""
DO, WHEN = "energy += rate", "not ill"

# What is replaced, by what, and what the message must say about that line. Tried on three ranks too.
ON_ANY_RANKS = [
    ("radius: 0.1", "raduis: 0.1", "unknown key 'raduis' in type 'cell'; did you mean 'radius'?"),
    ("radius: 0.1", "radius: 0.1: 2", "not valid YAML"),
    (DO, "energy += (rate *", "expected a value, but the text ends"),
    (WHEN, "energy", "must be true or false, not a number"),
    (DO, "energy = sqrt(1 - step) if id == 17 else 1", "at step 2, the value for 'energy' is not a number"),
    (DO, "push([0 / (id - 9), 0])", "at step 1, the force is infinite or not a number"),
    (DO, "for cell within 20 where self.id == 3 do other.radius -= 1", "the value for 'radius' is negative"),
    ("radius: 0.1", "radius: normal(0, 1)", "at step 0, the value for 'radius' is negative"),
    ("virus: 5}", "virus: 5}, in: {circle: {at: [50, 50], radius: 1}}", "no room for these agents"),
]
OTHERS = [
    # YAML as it gets typed.
    ("    radius: 0.1", "\tradius: 0.1", "indented with a tab"),
    ("radius: 0.1", "radius:\u00a00.1", "no-break space"),
    ("    radius: 0.1", "    \u00a0radius: 0.1", "no-break space"),
    ("radius: 0.1", "radius: \u22120.1", "'\u2212' is a letter, sign or space outside ASCII"),
    ("radius: 0.1", "radius: 0,1", "decimal point"),
    ("radius: 0.1", "radius: 0.1 um", "without units"),
    ("radius: 0.1", "radius:", "'radius' has no value"),
    ("cell: 20", "cell: 1,000", "no commas"),
    ("cell: 20", "cell:20", "space after the colon"),
    ("cell: 20", "cell: 20, cell: 3", "'cell' is given twice"),
    ("energy: 1,", "energy: uniform(0, 1,", "lacks a ')'"),
    (WHEN, "! ill", "write 'not'"),
    ("virus: {}", "virus: {rules: {do: mass = 1, radius = 2}}", "put several actions in [ ]"),
    ("virus: {}", "virus: *cell", "no finished anchor"),
    # Keys and their values.
    ("steps: 3", "steps: 2.5", "whole number"),
    ("steps: 3", "step: 3", "needs 'steps'"),
    ("[10, 10]", "[10, 0]", "0 long along y"),
    ("at: [5, 5]", "at: [5, 5, 5]", "2 components in this space"),
    ("cell: 20", "cells: 20", "did you mean 'cell'?"),
    ("cell: 20", "cell: -1", "must be 0 or more"),
    ("cell: 20", "cell: step", "fixed for the whole run"),
    ("cell: 20", "cell: 1e11", "has room for at most"),
    ("rate: 0.1", "rate: 2 * rate", "in terms of itself"),
    ("energy: 1,", "rate: 1,", "already names a parameter"),
    ("virus: {}", "virus: {mass: radius, radius: 2}", "'radius' has no value yet"),
    ("virus: {}", "virus: {rules: [wander]}", "unknown behaviour 'wander'"),
    ("virus: {}", "virus: {rules: {do: energy = 1}}", "type 'virus' has no 'energy'"),
    ("when: not ill", "if: not ill", "write 'when'"),
    # Conditions.
    (WHEN, "enregy > 1", "did you mean 'energy'?"),
    (WHEN, "ill = true", "compare with =="),
    (WHEN, "ill && ill", "write and, or, not"),
    (WHEN, "x > 1", "did you mean 'position.x'?"),
    (WHEN, "count(agent) > 1", "under 'measures'"),
    (WHEN, "chance(30)", "from 0 to 1"),
    (WHEN, "chance(0.1, 2)", "takes 1 argument, not 2"),
    (WHEN, "ln(energy) > 1", "write log(x)"),
    (WHEN, "other.ill", "'other' is the neighbour in a query"),
    (WHEN, "touching(wuond)", "did you mean 'wound'?"),
    (WHEN, "count(cell) > 1", "sees only neighbours"),
    (WHEN, "any(cel within 2)", "did you mean 'cell'?"),
    (WHEN, "any(cell within energy)", "must be fixed"),
    (WHEN, "any(cell within 2 and other.ill)", "follows 'where'"),
    (WHEN, "not claim(nearest(cell within 2))", "joined to the rest by 'and'"),
    (WHEN, "attached_to(wound)", "only a measure"),
    # Actions.
    (DO, "energy = position", "must be a number, not a vector"),
    (DO, "ill == true", "single ="),
    (DO, "rate = 1", "is a parameter"),
    (DO, "type = virus", "never changes"),
    (DO, "velocity = [1, 0]", "without inertia"),
    (DO, "die()", "write remove()"),
    (DO, "divide", "needs brackets"),
    (DO, "if ill then remove()", "rule's 'when'"),
    (DO, "for cell within 2 do energy += 1", "use sum() or count()"),
    # Measures.
    ("sum(energy)", "energy", "put it inside count()"),
    ("sum(energy)", "mean(position)", "must be a number"),
    ("sum(energy)", "mean(energy over cel)", "did you mean 'cell'?"),
    ("sum(energy)", "count(cell in wound)", "where inside(REGION)"),
    ("sum(energy)", "count(cell within 2)", "only an agent has neighbours"),
]


def check(holon, old, new, cause):
    line = MODEL[: MODEL.index(old)].count("\n") + 1
    path = holon.write("bad.yaml", MODEL.replace(old, new))
    message = holon.refusal(path)
    assert cause in message.partition(f"bad.yaml:{line}: ")[2], message
    return path, message


def test_the_model_that_the_others_spoil_is_good(holon):
    assert holon.run(MODEL).measures["total"] == pytest.approx(26)


@pytest.mark.parametrize(("old", "new", "cause"), ON_ANY_RANKS, ids=[case[1] for case in ON_ANY_RANKS])
def test_one_message_on_any_rank_count(holon, old, new, cause):
    path, message = check(holon, old, new, cause)
    assert holon.refusal(path, ranks=3) == message


@pytest.mark.parametrize(("old", "new", "cause"), OTHERS, ids=[case[1] for case in OTHERS])
def test_the_message_names_the_line_and_the_cause(holon, old, new, cause):
    check(holon, old, new, cause)


def test_a_bad_override_is_named(holon):
    assert "did you mean 'rate'?" in holon.refusal(MODEL, rat=1)
    assert holon.refusal(MODEL, rate="fast").startswith("holon: --set rate=fast: ")


def test_a_file_that_is_not_utf_8(holon):
    path = holon.folder / "latin.yaml"
    path.write_bytes(MODEL.replace("radius: 0.1", "radius: 0.1  # \u00b5m").encode("latin-1"))
    assert "UTF-8" in holon.refusal(path).partition("latin.yaml:10: ")[2]


def test_a_broken_stl(holon):
    holon.write("torn.stl", "solid torn\nfacet normal 0 0 1\nouter loop\nvertex 0 0 0\nvertex 1 zero 0\n")
    model = "space: {fit: {mesh: torn.stl}}\ntime: {steps: 1}\ntypes: {cell: {}}"
    message = holon.refusal(model)
    assert "torn.stl:5: " in message
    assert holon.refusal(model, ranks=3) == message


def with_lets(count, formula):
    lets = ", ".join(f"v{i + 1}: {formula.format(f'v{i}')}" for i in range(count))
    return MODEL.replace(DO, f"energy = v{count}\n        let: {{v0: energy, {lets}}}")


def with_parameters(lines):
    return MODEL.replace("parameters: {rate: 0.1}", "\n  ".join(["parameters:", *lines]))


def chained(count):
    return with_parameters(["rate: p0", *(f"p{i}: p{i + 1}" for i in range(count)), f"p{count}: 0.1"])


def aliases(first, levels):
    lines = [f"a{i + 1}: &a{i + 1} [{', '.join([f'*a{i}'] * 9)}]" for i in range(levels)]
    return with_parameters([f"a0: &a0 {first}", *lines])


BEYOND_LIMITS = {
    "brackets": (MODEL.replace(WHEN, "(" * 5000 + "ill" + ")" * 5000), "nested more than 200"),
    "signs": (MODEL.replace(DO, "energy = " + "-" * 9000 + "1"), "nested more than 200"),
    "queries": (MODEL.replace(WHEN, "any(cell within 1 where " * 700), "nested more than 200"),
    "a long sum": (MODEL.replace(DO, DO + "+energy" * 2500), "more than 2000 operations"),
    "a long text": (MODEL.replace(DO, DO + " + 1" * 6000), "longer than 20000"),
    "lets": (with_lets(900, "sin(cos(sin({})))"), "more than 2000 operations"),
    "keys": (with_lets(1000, "{}"), "more than 1000 keys"),
    "parameters": (chained(900), "200"),
    "lists": (MODEL + "stop: " + "[" * 5000 + "]" * 5000, "nested more than 32"),
    "aliases": (aliases("1", 12), "more than 1000000 values"),
    "aliases of text": (aliases("x" * 100000, 5), "more than 16 MB"),
}


@pytest.mark.parametrize("case", BEYOND_LIMITS)
def test_a_model_beyond_a_limit_is_refused(holon, case):
    model, cause = BEYOND_LIMITS[case]
    assert cause in holon.refusal(model)


def test_a_model_near_the_limits_runs(holon):
    # Each value uses the one before it twice, so writing them out would take 2^900 terms.
    assert holon.run(with_lets(900, "({0} + {0}) / 2")).measures["total"] == 20
    assert (
        holon.run(with_lets(390, "{0} + count(virus within 1 where other.mass > {0})")).measures["total"]
        == 20
    )
    nested = MODEL.replace(DO, "energy += " + "abs(" * 190 + "rate" + ")" * 190)
    for model in (nested, chained(190)):
        assert holon.run(model).measures["total"] == pytest.approx(26)


def with_regions(*lines):
    return MODEL.replace(
        "regions: {wound: {circle: {at: [5, 5], radius: 2}}}", "\n  ".join(["regions:", *lines])
    )


CARS = "time: {steps: 1}\ntypes: {car: {vehicle: {}}}\nroads:\n"
WALKERS = "time: {steps: 1}\ntypes: {person: {walks: true, rules: {do: 'go_to([1, 1])'}}}\n"

# Each of these once crashed the loader, or took minutes or gigabytes.
DAMAGED = {
    "a speck": (
        with_regions(
            "a: {repeat: {box: {from: [0, 0], to: [1e-170, 1e-170]}}, times: [1, 1], every: [1, 1]}"
        ),
        "has no area",
    ),
    "a speck of floor": (WALKERS + "floor: {box: {from: [0, 0], to: [1e-170, 1e-170]}}", "has no area"),
    "a shape that rounds to a point": (
        with_regions("a: {polygon: [[0, 0], [1, 0], [0, 1]], scale: 1e-9, shift: [1e11, 1e11]}"),
        "has no area",
    ),
    "unions of unions": (
        with_regions(
            "r0: {circle: {at: [5, 5], radius: 2}}",
            *(f"r{i + 1}: {{union: [r{i}, r{i}]}}" for i in range(60)),
        ),
        "more than 5000 shapes",
    ),
    "a star of roads": (
        CARS + "".join(f"  r{i}: {{from: [0, 0], to: [{i}, 99], two_way: true}}\n" for i in range(999)),
        "more than 256 roads meet",
    ),
    "many grids": (
        CARS + "".join(f"  r{i}: {{grid: {{junctions: [500, 500], every: [99, 99]}}}}\n" for i in range(99)),
        "more than 1000000 roads",
    ),
    "wide stairs": (
        WALKERS.replace("[1, 1]", "[1, 1, 0]")
        + "floors: {a: {height: 0, plan: &p {box: {from: [0, 0], to: [99, 99]}}}, b: {height: 3, plan: *p}}\n"
        + f"stairs: [{'{from: [10, 9], to: [20, 9], width: 99000}, ' * 50}]",
        "more than 2000000 points",
    ),
    "a slip in the first of two fields": (
        "space: {size: [9, 9]}\nsites: {lattice: square}\ntime: {steps: 1}\ntypes: {cell: {}}\n"
        "fields: {a: {compose: total}, b: {range: 1}}",
        "unknown name 'total'",
    ),
}


@pytest.mark.parametrize("case", DAMAGED)
def test_a_damaged_model_is_refused(holon, case):
    model, cause = DAMAGED[case]
    assert cause in holon.refusal(model)
