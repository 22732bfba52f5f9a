"""Globals, measures that rules read, and events that fire on conditions."""

import json

import h5py
import numpy as np
import pytest
from conftest import assert_same_course

BASE = """
    space: {size: [40, 40]}
    time: {steps: 30}
    start: [{add: {cell: 20}}]
"""
PLAIN = BASE + "    types: {cell: {state: {x: 0, ill: false}}}\n"


def model(*lines, base=PLAIN):
    return base + "".join(f"    {line}\n" for line in lines)


def steps_where(values):
    return np.flatnonzero(values).tolist()


MARKET = model(
    "types:",
    "  cell:",
    "    state: {limit: 0, bought: 0, memory: 0 if step == 0 else demand}",
    "    rules:",
    "      - {when: limit > price, do: [bought += 1, takings += price]}",
    "      - do: memory = demand",
    "start: [{add: {cell: 200}, set: {limit: id / 20}}]",
    "globals: {price: 1, takings: 0, mirror: -price}",
    "events: [{set: {price: price * (1 + 0.002 * (demand - 60)), mirror: -price}}]",
    "measures: {demand: count(limit > price), price: price, takings: takings, mirror: mirror,",
    "           bought: sum(bought), memory: max(memory)}",
    base=BASE.replace("    start: [{add: {cell: 20}}]\n", ""),
)


def test_a_price_follows_demand_as_in_a_plain_loop(holon):
    run = holon.run(MARKET, ranks=2)
    limits, series = run.agents()["limit"], run.series
    price, takings, bought = 1.0, 0.0, 0
    for step in range(1, 31):
        demand = np.count_nonzero(limits > price)
        price *= 1 + 0.002 * (demand - 60)
        buyers = np.count_nonzero(limits > price)
        takings, bought = takings + buyers * price, bought + buyers
        row = {name: values[step] for name, values in series.items()}
        assert (row["price"], row["mirror"], row["bought"], row["memory"]) == (price, -price, bought, demand)
        assert row["takings"] == pytest.approx(takings, rel=1e-14)
    assert 6 < price < 8
    with h5py.File(run.snapshots[-1]) as file:
        assert file["globals/price"][()].tolist() == [price]
    assert holon.run(MARKET + "    output: {series_every: 7}\n").checksum == run.checksum


def test_events_come_once_for_a_while_and_after_a_delay(holon):
    signal = "(5 <= step <= 6 or step == 15 or step >= 24)"
    series = holon.run(
        model(
            "parameters: {plain: 0, once: 0, lasting: 0, late: 0, all: 0}",
            "globals: {count: 0, held: 1}",
            "events:",
            f"  - {{when: {signal}, set: {{plain: 1}}}}",
            f"  - {{when: {signal}, once: true, set: {{once: 1, count: count + 1}}, add: {{cell: 2.6}}}}",
            f"  - {{when: {signal}, lasts: 3, set: {{lasting: 1, held: held * 2}}, do: x += 1}}",
            f"  - {{when: {signal}, delay: 4, set: {{late: 1}}}}",
            f"  - {{when: {signal}, delay: 2, lasts: {{time: 4}}, once: true, set: {{all: 1}}}}",
            "measures: {plain: plain, once: once, lasting: lasting, late: late, all: all, count: count,",
            "           held: held, most: max(x)}",
        )
    ).series
    lasting = [5, 6, 7, 15, 16, 17, *range(24, 31)]
    assert steps_where(series["plain"]) == [5, 6, 15, *range(24, 31)]
    assert steps_where(series["once"]) == steps_where(series["count"] == 1) == list(range(5, 31))
    assert steps_where(series["agents"] == 23) == list(range(5, 31))
    assert steps_where(series["lasting"]) == steps_where(series["held"] == 2) == lasting
    assert set(series["held"]) == {1, 2}
    assert steps_where(np.diff(series["most"], prepend=0)) == lasting
    assert steps_where(series["late"]) == [9, 10, 19, 28, 29, 30]
    assert steps_where(series["all"]) == [7, 8, 9, 10]


def test_a_long_delay_shifts_its_condition(holon):
    events = "events: [{when: step % 7 < 2 or step % 11 == 0, delay: 120, set: {late: 1}}]"
    series = holon.run(
        model("parameters: {late: 0}", events, "measures: {late: late}"), "--steps", 400
    ).series
    assert steps_where(series["late"]) == [s + 120 for s in range(1, 281) if s % 7 < 2 or s % 11 == 0]


def test_events_that_overlap_leave_nothing_behind(holon):
    series = holon.run(
        model(
            "parameters: {beta: 8}",
            "globals: {level: 0}",
            "events:",
            "  - {when: step == 3, lasts: 6, set: {level: 1, beta: beta / 2}}",
            "  - {when: step == 5, lasts: 2, set: {level: 2, beta: beta / 2}}",
            "  - {when: step == 8, lasts: 3, set: {level: 3}}",
            "  - {at: 4, set: {beta: 16}}",
            "measures: {level: level, beta: beta}",
        )
    ).series
    assert series["level"][:13].tolist() == [0, 0, 0, 1, 1, 2, 2, 1, 3, 3, 3, 0, 0]
    assert series["beta"][:11].tolist() == [8, 8, 8, 4, 8, 4, 4, 8, 8, 16, 16]


def test_the_setting_that_began_last_stands(holon):
    events = "events: [{when: step > 4, once: true, set: {a: 1}}, {at: 3, set: {a: 2}}, {at: 7, set: {a: 3}}]"
    series = holon.run(model("parameters: {a: 0}", events, "measures: {a: a}")).series
    assert series["a"][:9].tolist() == [0, 0, 0, 2, 2, 1, 1, 3, 3]


def test_an_event_sees_the_globals_that_those_above_it_have_set(holon):
    events = "events: [{when: g > 2, set: {g: 0}}, {set: {g: g + 1}}, {when: g > 2, set: {seen: step}}]"
    series = holon.run(model("globals: {g: 0, seen: 0}", events, "measures: {g: g, seen: seen}")).series
    assert series["g"][:8].tolist() == [0, 1, 2, 3, 1, 2, 3, 1]
    assert series["seen"][:8].tolist() == [0, 0, 0, 3, 3, 3, 6, 6]


def test_the_world_draws_once_in_a_step(holon):
    text = model(
        "globals: {shocks: 0, noise: 0, again: 0, luck: uniform(5, 6)}",
        "events:",
        "  - {when: chance(0.2), set: {shocks: shocks + 1}, do: x += 1}",
        "  - {let: {z: normal(3, 2)}, set: {noise: z, again: z}}",
        "measures: {shocks: shocks, noise: noise, again: again, luck: luck, least: min(x), most: max(x)}",
    )
    series = holon.run(text, "--steps", 4000).series
    assert series["shocks"][-1] == pytest.approx(800, abs=4 * np.sqrt(640))
    assert (series["least"] == series["shocks"]).all() and (series["most"] == series["shocks"]).all()
    noise = series["noise"][1:]
    assert (noise.mean(), noise.std()) == pytest.approx((3, 2), abs=0.13)
    assert abs(np.corrcoef(noise[1:], noise[:-1])[0, 1]) < 0.06
    assert (series["again"] == series["noise"]).all()
    assert 5 < holon.run(text, "--seed", 2).measures["luck"] != series["luck"][0]


def test_sources_follow_measures_and_carry_their_fractions(holon):
    series = holon.run(
        model(
            "types: {cell: {state: {born_among: 0}}, seed: {}}",
            "sources:",
            "  - {add: {cell: 0.03 * cell}, set: {born_among: cell + 0}}",
            "  - {rate: time / 8, type: seed}",
            "measures: {cell: count(cell), seeds: count(seed), most: max(born_among)}",
            base=BASE,
        )
    ).series
    cells, owed = 20, 0.0
    for step in range(1, 31):
        owed += 0.03 * cells
        due = int(owed + 1e-9)
        assert due == 0 or series["most"][step] == cells
        cells, owed = cells + due, owed - due
        assert (series["cell"][step], series["seeds"][step]) == (cells, step * (step + 1) // 16)


def test_a_variable_keeps_its_name_in_a_rule_and_a_measure_has_it_in_an_event(holon):
    series = holon.run(
        model(
            "types:",
            "  cell: {state: {ill: false}, rules: [{when: not closed and id <= step, do: ill = true}]}",
            "globals: {closed: false}",
            "events: [{when: ill >= 4 and some, set: {closed: true}}]",
            "measures: {ill: count(ill), some: any(ill)}",
            base=BASE,
        )
    ).series
    assert series["ill"][:7].tolist() == [0, 1, 2, 3, 4, 4, 4]


POLICY = model(
    "parameters: {beta: 0.5}",
    "globals: {locked: false, cases: 0, last: 0}",
    "types:",
    "  cell:",
    "    state: {ill: chance(0.05)}",
    "    rules:",
    "      - {when: not ill and chance(beta * share), do: [ill = true, cases += 0.1, last = id]}",
    "      - {when: ill and chance(0.2), do: ill = false}",
    "      - {when: not locked, do: random_walk(1)}",
    "sources: [{add: {cell: 3 * share}}]",
    "events: [{when: share > 0.15, delay: 3, lasts: 6, set: {beta: 0.05, locked: true}}]",
    "measures: {share: mean(ill), locked: locked, beta: beta, cases: cases, last: last}",
    base=BASE.replace("20", "400"),
)


@pytest.mark.slow
def test_a_policy_survives_restarts_and_edits(holon):
    whole = holon.run(POLICY)
    first = steps_where(whole.series["locked"])[0]
    path, out = holon.model(POLICY), holon.folder / "pieces"
    holon.run(path, "--steps", first - 2, out=out, ranks=2)
    holon.run(path, "--steps", first + 2, "--resume", out=out, ranks=3)
    assert_same_course(holon.run(path, "--steps", 30, "--resume", out=out), whole)
    edits = [{"step": step, "event": {"do": "ill = ill", "when": "false"}} for step in (first - 2, first + 2)]
    log = holon.write("edits.jsonl", "".join(json.dumps(edit) + "\n" for edit in edits))
    assert_same_course(holon.run(path, "--edits", log), whole)


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        (["events: [{every: 2, do: g += 1}]"], "runs once for each agent"),
        (["events: [{when: count(ill) > 3, set: {g: 1}}]"], "under 'measures'"),
        (["events: [{when: x < count(cell where ill), do: x = 1}]"], "under 'measures'"),
        (["events: [{when: ill > 3, do: x = 1}]"], "give that another name"),
        (["events: [{at: 3, set: {p: ill}}]"], "move it to 'globals'"),
        (["events: [{from: 3, set: {p: normal(0, 1)}}]"], "move 'p' to 'globals'"),
        (
            ["events: [{at: 2, set: {p: 2}}, {when: g > 1, once: true, set: {p: p / 2}}]"],
            "only the run shows",
        ),
        (["events: [{at: 3, do: n = 1}]"], "is a measure, which cannot be set"),
        (["events: [{at: 3, set: {g: 0 / g}}]"], "at step 3, the value for 'g' is not a number"),
        (["sources: [{add: {cell: 22 - n - step}}]"], "at step 2, this would add -1 agents"),
    ],
)
def test_what_cannot_be_meant_is_refused(holon, lines, message):
    names = ["parameters: {p: 1}", "globals: {g: 0}", "measures: {ill: count(ill), n: count()}"]
    assert message in holon.refusal(model(*names, *lines))


def test_starting_agents_cannot_read_a_measure(holon):
    text = model("types: {cell: {state: {x: n}}}", "measures: {n: count()}", base=BASE)
    assert "come before any measure" in holon.refusal(text)


def test_members_of_bodies_follow_globals_and_measures(holon):
    text = """
        space: {size: [30, 30]}
        time: {steps: 300}
        globals: {level: 0, votes: 0}
        types:
          brick:
            radius: 0.55
            mass: 0
            state: {x: 0, y: 0}
            rules:
              - {do: x = level + id % 3}
              - {when: xs > 900 * 3 and id % 2 == 0, do: [y = xs, votes += 1]}
        start: [{lattice: 1}]
        events: [{every: 70, set: {level: level + 1}}]
        observers: {adhesion: {}}
        measures: {xs: sum(x), ys: sum(y), votes: votes}
    """
    on, off = holon.run(text).series, holon.run(text, "--abstraction", "off").series
    assert on["subsumed"][200:].min() > 800 and on["votes"][-1] > 0
    for name in "xs", "ys", "votes":
        assert on[name].tolist() == off[name].tolist()


@pytest.mark.parametrize(
    ("timing", "steps"),
    [("when: step == 3, lasts: 3", 3), ("at: 3, lasts: 3", 3), ("when: step >= 3, once: true, delay: 2", 26)],
)
def test_all_events_see_one_value_of_a_parameter(holon, timing, steps):
    text = model(
        "parameters: {tax: 0, fee: 0}",
        "globals: {above: 0, below: 0}",
        "events:",
        "  - set: {above: above + fee}",
        "  - {when: tax > 0, lasts: 1, set: {fee: 1}}",
        "  - {" + timing + ", set: {tax: 1}}",
        "  - set: {below: below + tax}",
        "measures: {above: above, below: below}",
    )
    series = holon.run(text).series
    assert list(series["above"]) == list(series["below"]) and series["above"][-1] == steps


def test_events_that_read_each_others_parameters_go_as_written(holon):
    text = model(
        "parameters: {a: 0, b: 0}",
        "globals: {g: 0}",
        "events:",
        "  - {when: b == 0, once: true, set: {a: 1}}",
        "  - {when: a == 0, once: true, set: {b: 1}}",
        "  - set: {g: g + 100 * b + a}",
        "measures: {g: g}",
    )
    assert holon.run(text).measures["g"] == 30


def test_only_agents_in_turn_set_a_global_from_itself(holon):
    types = "types: {cell: {rules: [{do: total = total + 1}]}}"
    text = model(types, "globals: {total: 0}", "measures: {total: total}", base=BASE)
    assert "write += or -=" in holon.refusal(text)
    assert holon.run(model("order: random", base=text)).measures["total"] == 20 * 30


def test_no_agent_has_the_id_0(holon):
    assert "ids count from 1" in holon.refusal(model("measures: {first: count(id == 0)}"))
    nobody = model("parameters: {chosen: 0}", "measures: {first: count(id == chosen)}")
    assert holon.run(nobody).measures["first"] == 0


def test_spawn_takes_no_count(holon):
    types = "types: {cell: {rules: [{do: 'spawn(cell, poisson(2))'}]}}"
    assert "spawn() makes one agent" in holon.refusal(model(types, base=BASE))
