"""Reactions among substances, against closed forms and SciPy."""

import json

import h5py
import numpy as np
import pytest
from conftest import assert_same_course
from scipy.integrate import solve_ivp
from scipy.special import erf


def vat(starts, reactions, step, steps, **options):
    """A well mixed square of unit area, whose measures are its concentrations."""
    return json.dumps(
        {
            "space": {"size": [1, 1]},
            "time": {"step": step, "steps": steps},
            "substances": {
                name: {"diffusion": 0, "spacing": 1, "start": start} | options
                for name, start in starts.items()
            },
            "reactions": reactions,
            "types": {"unused": {}},
            "measures": {f"all_{name}": f"amount({name})" for name in starts},
            "output": {"series_every": options.get("every", 1)},
        }
    )


def course(holon, starts, *arguments, **options):
    series = holon.run(vat(starts, *arguments, **options)).series
    return series["time"], np.array([series[f"all_{name}"] for name in starts])


def radau(changes, starts, times):
    return solve_ivp(changes, (0, times[-1]), list(starts.values()), "Radau", times, rtol=1e-9, atol=1e-18).y


def grids(run, *names):
    with h5py.File(run.snapshots[-1]) as file:
        return [file[f"substances/{name}"][()] for name in names]


@pytest.mark.parametrize(("step", "every"), [(1e-4, 1), (0.5, 4), (1e7, 1)])
def test_robertsons_stiff_system_follows_scipy_at_any_step_and_keeps_its_sum(holon, step, every):
    starts = {"A": 1, "B": 0, "C": 0}
    reactions = [
        {"equation": "A -> B", "k": 0.04},
        {"equation": "2 B -> B + C", "k": 3e7},
        {"equation": "B + C -> A + C", "rate": "1e4 * B * C"},
    ]
    times, found = course(holon, starts, reactions, step, 40, every=every)

    def changes(_, y):
        slow, fast, back = 0.04 * y[0], 3e7 * y[1] ** 2, 1e4 * y[1] * y[2]
        return [back - slow, slow - fast - back, fast]

    np.testing.assert_allclose(found, radau(changes, starts, times), rtol=5e-4)
    np.testing.assert_allclose(found.sum(0), 1, rtol=1e-14)


@pytest.mark.parametrize("speed", [1, 1e4, 1e10])
def test_an_enzyme_is_conserved_however_fast_it_binds(holon, speed):
    starts = {"E": 1e-7, "S": 5, "ES": 0, "P": 0}
    reactions = [
        {"equation": "E + S <-> ES", "k": [1e7 * speed, 2e7 * speed]},
        {"equation": "ES => E + P", "k": 1e7},
    ]
    times, (enzyme, substrate, bound, product) = course(holon, starts, reactions, 0.5, 30)
    half = 2 + 1 / speed
    exact = radau(lambda _, y: -y / (half + y), {"S": 5}, times)[0]
    np.testing.assert_allclose(substrate, exact, rtol=1e-3)
    np.testing.assert_allclose(enzyme + bound, 1e-7, rtol=1e-14)
    np.testing.assert_allclose(substrate + bound + product, 5, rtol=1e-14)


LAWS = {
    "3 * A / (0.01 + A)": lambda a, t: 3 * a / (0.01 + a),
    "40 * A ^ 2.5 / (1 + A ^ 2.5)": lambda a, t: 40 * a**2.5 / (1 + a**2.5),
    "A * (1 + sin(9 * time))": lambda a, t: a * (1 + np.sin(9 * t)),
    "A * 3 if time > 0.6 else 0": lambda a, t: a * 3 * (t > 0.6),
    "1e6 * tanh(A - 1 - cos(time) / 2)": lambda a, t: 1e6 * np.tanh(a - 1 - np.cos(t) / 2),
    "1e5 * (exp(A) - 2 * sqrt(1 + time) + log(A))": lambda a, t: (
        1e5 * (np.exp(a) - 2 * np.sqrt(1 + t) + np.log(a))
    ),
}


@pytest.mark.parametrize("law", LAWS)
def test_a_rate_is_any_expression_of_substances_and_time(holon, law):
    times, found = course(holon, {"A": 2, "B": 0}, [{"equation": "A -> 2 B", "rate": law}], 0.25, 8)
    exact = radau(lambda t, y: -LAWS[law](np.maximum(y, 0), t), {"A": 2}, times)[0]
    np.testing.assert_allclose(found[0], exact, rtol=1e-3, atol=1e-5)
    np.testing.assert_allclose(found[0] + found[1] / 2, 2, rtol=1e-14)
    assert found.min() >= 0


def test_an_oscillator_keeps_its_phase_over_long_steps(holon):
    starts = {"X": 1, "Y": 1}
    equations = {"-> X": 1, "2X + Y -> 3X": 1, "X -> Y": 3, "X -> 0": 1}
    times, found = course(holon, starts, [{"equation": text, "k": k} for text, k in equations.items()], 2, 10)
    exact = radau(lambda _, y: [1 + y[0] ** 2 * y[1] - 4 * y[0], 3 * y[0] - y[0] ** 2 * y[1]], starts, times)
    np.testing.assert_allclose(found, exact, rtol=3e-3)


@pytest.mark.parametrize("law", ["0.3 if A > 0 else 0", "0.3 * B / (B + 1e-30)"])
def test_a_law_of_order_zero_stops_when_its_reactant_runs_out(holon, law):
    reactions = [{"equation": "A + B -> C", "rate": law}, {"equation": "-> A", "k": 0.1}]
    times, (a, b, c) = course(holon, {"A": 0.5, "B": 9, "C": 0}, reactions, 1, 8)
    np.testing.assert_allclose(a, np.maximum(0.5 - 0.2 * times, 0), atol=1e-5)
    np.testing.assert_allclose(a + c, 0.5 + 0.1 * times, rtol=1e-13)
    np.testing.assert_allclose(b + c, 9, rtol=1e-14)
    assert a.min() >= 0


@pytest.mark.parametrize("seed", [0, 1e-30])
def test_autocatalysis_starts_from_the_least_seed_and_never_from_none(holon, seed):
    reactions = [{"equation": "F + U -> 2 U", "k": 10}, {"equation": "F <-> G", "k": [1e9, 1e9]}]
    times, (_, _, grown) = course(holon, {"F": 2, "G": 0, "U": seed}, reactions, 4, 3)
    np.testing.assert_allclose(grown, 2 * seed / (seed + 2 * np.exp(-10 * times)), rtol=0.01)


def test_a_fast_reaction_makes_a_front_that_moves_as_the_root_of_time(holon):
    model = """
space: {size: [60, 0.4]}
time: {step: 0.05, steps: 300}
substances:
  A: {diffusion: 1, spacing: 0.2, start: [{in: {box: {from: [0, 0], to: [30, 2]}}, value: 3}]}
  B: {diffusion: 1, spacing: 0.2, start: [{in: {box: {from: [30, 0], to: [60, 2]}}, value: 2}]}
  C: {diffusion: 0, spacing: 0.2}
reactions: [{equation: A + 2 B -> C, k: 1e9}]
types: {unused: {}}
measures: {first: amount(A) + amount(C), second: amount(B) + 2 * amount(C)}
"""
    run = holon.run(model, ranks=2)
    a, b, c = grids(run, "A", "B", "C")
    # A - B / 2 only diffuses, and the two cannot be in one place.
    excess = 1 - 2 * erf((np.arange(300) * 0.2 + 0.1 - 30) / np.sqrt(4 * 15))
    np.testing.assert_allclose(a[1], np.maximum(excess, 0), atol=0.01)
    np.testing.assert_allclose(b[1], np.maximum(-2 * excess, 0), atol=0.02)
    assert min(a.min(), b.min(), c.min()) >= 0
    np.testing.assert_allclose(run.series["first"], 36, rtol=1e-12)
    np.testing.assert_allclose(run.series["second"], 24, rtol=1e-12)
    assert_same_course(run, holon.run(model, env={"HOLON_SIMD": "portable"}))


def test_fishers_wave_has_its_speed(holon):
    series = holon.run("""
space: {size: [130, 0.25]}
time: {step: 0.01, steps: 5000}
substances:
  u: {diffusion: 1, spacing: 0.25, start: [{in: {box: {from: [0, 0], to: [5, 1]}}, value: 1}]}
reactions: [{equation: -> u, rate: u * (1 - u)}]
types: {unused: {}}
measures: {front: amount(u) / 0.25}
output: {series_every: 1000}
""").series
    # Bramson's logarithm delays the front.
    assert series["front"][5] - series["front"][3] == pytest.approx(2 * 20 - 1.5 * np.log(50 / 30), rel=0.012)


@pytest.mark.parametrize(("step", "wind"), [(0.5, 0), (20, 0), (1, 0.5)])
def test_what_is_used_up_as_it_diffuses_in_has_its_profile_at_a_long_time_step(holon, step, wind):
    model = f"""
space: {{size: [80, 1]}}
time: {{step: {step}, steps: 16}}
{f"flows: [{{velocity: [{wind}, 0]}}]" if wind else ""}
substances: {{oxygen: {{diffusion: 100, spacing: 1, boundary: {{x_min: 1}}}}}}
reactions: [{{equation: oxygen ->, rate: 1000 * oxygen / (1000 + oxygen)}}]
types: {{unused: {{}}}}
"""
    run = holon.run(model)
    depth = 200 / (np.sqrt(wind**2 + 400) - wind)
    (level,) = grids(run, "oxygen")[0]
    np.testing.assert_allclose(level, np.exp(-(np.arange(80) + 0.5) / depth), atol=0.05)
    assert level[20] / level[10] == pytest.approx(np.exp(-10 / depth), rel=0.02)
    first = holon.run(model, "--steps", 2, ranks=2)
    assert_same_course(run, holon.run(model, "--resume", "--steps", 16, out=first.folder))


def test_a_source_in_a_region_smaller_than_a_cell_gives_its_whole_amount(holon):
    run = holon.run(
        """
parameters: {strength: 2}
space: {size: [20, 20]}
time: {step: 0.5, steps: 4}
substances:
  near: {diffusion: 1, spacing: 1}
  far: {diffusion: 1, spacing: 2, every: 2}
reactions:
  - {equation: -> near, k: strength, in: {sphere: {at: [7.9, 8.1], radius: 0.3}}}
  - {equation: -> far, k: time, in: {box: {from: [2.3, 3.1], to: [14.9, 8.4]}}}
events: [{at: 3, set: {strength: 6}}]
types: {unused: {}}
measures: {all_near: amount(near), all_far: amount(far)}
""",
        ranks=2,
    )
    assert run.measures == pytest.approx(
        {"all_near": 8 * np.pi * 0.3**2, "all_far": 2 * 12.6 * 5.3}, rel=0.01
    )


def test_a_held_reactant_is_not_used_up_and_a_wall_keeps_what_is_made(holon):
    run = holon.run(
        """
space: {size: [20, 10]}
time: {step: 1, steps: 3}
regions: {left: {box: {from: [0, 0], to: [6, 10]}}}
walls: [{outside: {box: {from: [10.3, -1], to: [10.4, 11]}}}]
substances:
  A: {diffusion: 0, spacing: 1, fixed: [{in: left, value: 2}]}
  B: {diffusion: 1000, spacing: 1}
reactions: [{equation: A -> 3 B, k: 50}]
types: {probe: {}}
start: [{add: {probe: 40}}]
measures: {made: amount(B), left_over: amount(A), beyond: sum(B if position.x > 10.35 else 0)}
""",
        ranks=2,
    )
    assert run.measures == pytest.approx({"made": 3 * 50 * 2 * 60 * 3, "left_over": 120, "beyond": 0})


def test_what_is_made_in_a_fast_flow_leaves_an_even_plume_that_reacts_on_its_way(holon):
    run = holon.run("""
space: {size: [80, 1], periodic: [false, true]}
time: {step: 1, steps: 12}
flows: [{velocity: [10, 0]}]
substances: {A: {diffusion: 0, spacing: 0.5}, B: {diffusion: 0, spacing: 0.5}}
reactions:
  - {equation: -> A, k: 5, in: {box: {from: [4, 0], to: [6, 1]}}}
  - {equation: A -> B, k: 0.3}
types: {unused: {}}
""")
    (a, _), (b, _) = grids(run, "A", "B")
    x = np.arange(160) * 0.5 + 0.25
    np.testing.assert_allclose(a[30:140], np.exp(-0.03 * (x[30:140] - 5)), rtol=0.02)
    np.testing.assert_allclose((a + b)[30:140], 1, rtol=0.01)


@pytest.mark.parametrize(
    ("reaction", "cause"),
    [
        ("{equation: A + D -> B, k: 1}", "there is no 'D' under 'substances'"),
        ("{equation: A = B, k: 1}", "write an equation as in"),
        ("{equation: A -> B -> A, k: 1}", "an equation has one arrow"),
        ("{equation: A -> A, k: 1}", "changes nothing"),
        ("A -> B", "write a reaction as in"),
        ("{equation: A -> B}", "either 'k'"),
        ("{equation: A <-> B, k: 1}", "two rate constants"),
        ("{equation: A -> B, k: -1}", "0 or more"),
        ("{equation: A -> B, rate: 0.5}", "for the constant of mass action write 'k'"),
        ("{equation: A -> B, rate: A * position.x}", "belongs to one agent"),
        ("{equation: A -> coarse, k: 1}", "give them the same 'spacing'"),
        ("{equation: A -> B, rate: A * seldom}", "give them the same 'every'"),
        ("{equation: A -> B, k: 1, in: {sphere: {at: [50, 50], radius: 1}}}", "no open cell"),
        ("{equation: B -> A, rate: B / B}", "the rate of 'B -> A' is infinite or not a number"),
        ("{equation: 2 A -> 3 A, k: 1}", "runaway growth"),
    ],
)
def test_a_bad_reaction_is_refused_with_its_line(holon, reaction, cause):
    message = holon.refusal(f"""
space: {{size: [4, 4]}}
time: {{step: 2, steps: 2}}
types: {{unused: {{}}}}
substances:
  A: {{diffusion: 1, spacing: 1, start: 1}}
  B: {{diffusion: 1, spacing: 1}}
  coarse: {{diffusion: 1, spacing: 2}}
  seldom: {{diffusion: 1, spacing: 1, every: 2}}
reactions: [{reaction}]
""")
    assert ".yaml:9: " in message
    assert cause in message


def test_check_says_what_the_reactions_conserve(holon):
    model = vat({"A": 1, "B": 1, "C": 0}, [{"equation": "A + 2 B <-> C", "k": [1, 2]}], 1, 1)
    lines = holon.call("check", holon.model(model)).stdout.splitlines()
    assert [line for line in lines if "conserve" in line] == [
        "  they conserve B - 2 A",
        "  they conserve A + C",
    ]
