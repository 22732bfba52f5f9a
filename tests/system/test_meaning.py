"""A model means what it says: events' guards, missing agents and variables, refusals, and keyed draws."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

FARM = """
parameters: {{{parameters}}}
space: {{size: [20, 20], periodic: true}}
contacts: false
time: {{steps: {steps}}}
regions: {{pen: {{box: {{from: [0, 0], to: [10, 20]}}}}}}
types:
  sheep:
    state: {{ill: false, wool: 2, x: 0, y: 0, v: [0, 0]}}
    rules: [{rules}]
  wolf: {{state: {{hungry: true, fur: 3}}}}
  house: {{}}
start: [{{add: {{sheep: 100, wolf: 10, house: 30}}}}, {{add: {{sheep: 20}}, set: {{ill: true}}}}]
events: [{events}]
measures: {{{measures}}}
"""


def farm(rules="", events="", measures="", parameters="", steps=1):
    return FARM.format(rules=rules, events=events, measures=measures, parameters=parameters, steps=steps)


@pytest.mark.parametrize(
    "event, dose, agents",
    [
        ("{from: 1, when: step > 6, set: {beta: 0}, add: {house: 1}, do: y += 1, for: sheep}", 6, 164),
        ("{at: 3, when: step == 3, set: {beta: 0}, add: {house: 1}}", 2, 161),
        ("{at: 3, when: step == 4, set: {beta: 0}, add: {house: 1}}", 10, 160),
        ("{at: 3, when: beta > 0.5, set: {beta: 0.5}, add: {house: 1}}", 6, 161),
        (
            "{at: 3, let: {late: step > 5, own: wool}, when: late, set: {beta: 0}, do: y = own, for: sheep}",
            10,
            160,
        ),
        ("{every: 2, when: time < 5, add: {house: 2}}", 10, 164),
    ],
)
def test_a_when_guards_all_of_an_events_effects(holon, event, dose, agents):
    model = farm("do: x += beta", event, "dose: mean(x), y: mean(y)", "beta: 1", 10)
    run = holon.run(model, ranks=2)
    assert (run.measures["dose"], run.summary["agents"]) == (dose, agents)
    assert run.measures["y"] == (4 if "y += 1" in event else 0)


DOOR = """
floor: POLYGON ((0 0, 9 0, 9 9, 0 9, 0 0))
time: {steps: 10}
objects: {door: {shape: {box: {from: [4, 4], to: [5, 5]}}}}
stimuli: {bell: {audible: true}}
types: {guest: {senses: {hearing: true}, state: {told: 0}}}
start: [{add: {guest: 5}}]
events: [{from: 3, when: WHEN, set: {door.open: true}, add: {guest: 1}, emit: {bell: [2, 2]}, do: told += 1}]
measures: {open: door.open, told: sum(told), heard: count(bell.heard)}
"""


def test_a_guard_is_decided_before_the_event_changes_what_it_reads(holon):
    once = holon.run(DOOR.replace("WHEN", "not door.open"), ranks=2)
    assert (once.summary["agents"], once.measures) == (6, {"open": 1, "told": 5, "heard": 6})
    never = holon.run(DOOR.replace("WHEN", "door.open"))
    assert (never.summary["agents"], never.measures) == (5, {"open": 0, "told": 0, "heard": 0})


@pytest.mark.parametrize(
    "parts, advice",
    [
        ({"events": "{at: 1, when: ill, set: {radius: 0}, do: x = 1, for: sheep}"}, "an event of their own"),
        ({"events": "{at: 1, when: speed < mass, add: {wolf: 1}}"}, "an event of their own"),
        ({"events": "{at: 1, let: {a: 1}, add: {wolf: 1}}"}, "'let' names values"),
        ({"events": "{at: 1, do: remove(), profiles: a}"}, "'profiles' is about the agents that 'add' makes"),
        ({"rules": "{from: 1, until: 5, every: 10, do: x = 1}"}, "no multiple of it"),
        ({"rules": "do: x = count(sheep within 2 where ill)"}, "other.ill"),
        ({"rules": "do: x = count(sheep within 2 where ill and chance(0.5))"}, "other.ill"),
        ({"rules": "do: x = mean(wool over sheep within 2 where other.ill)"}, "other.wool"),
        ({"rules": "do: v = mean(velocity over sheep within 2)"}, "other.velocity"),
        ({"rules": "do: x = nearest(agent within 2 where type == wolf).id"}, "other.type"),
        ({"rules": "do: x = count(sheep within 2 where inside(pen))"}, "inside(..., other.position)"),
        ({"rules": "do: x = count(sheep within 2 where any(wolf within 1))"}, "the same for each neighbour"),
        ({"rules": "do: for sheep within 2 where not ill do other.ill = true"}, "other.ill"),
        ({"rules": "do: x = mean(speed over sheep within 2)"}, "other.speed"),
        ({"measures": "m: mean(count(sheep within 2 where ill) over sheep)"}, "other.ill"),
        ({"measures": "m: mean(speed)"}, "self.speed"),
        ({"measures": "m: sum(pi * radius ^ 2 over sheep)"}, "self.radius"),
        ({"measures": "m: count(sheep where speed > 1)"}, "self.speed"),
        ({"rules": "do: [x += 1, x = min(x, 4)]"}, "'x' is always discarded"),
        ({"rules": "{when: ill, do: x += 1}, {do: x = 0.9 * x}"}, "'x' is always discarded"),
        ({"rules": "{when: ill and y > 0, do: x = 1}, {when: ill, do: x = 2}"}, "'x' is always discarded"),
        (
            {"rules": "do: x += 1, {when: y < 1, do: x = 0}, {when: y >= 1, do: x = 1}"},
            "'x' is always discarded",
        ),
        ({"rules": "{every: 10, do: x += 1}, {every: 5, do: x = y}"}, "'x' is always discarded"),
        ({"rules": "do: grow(1), do: self.radius = min(self.radius, 1)"}, "'radius' is always discarded"),
        ({"rules": "do: x += 1", "events": "{every: 1, for: sheep, do: x = 0}"}, "'x' is always discarded"),
    ],
)
def test_what_cannot_be_meant_is_refused_with_the_fix(holon, parts, advice):
    assert advice in holon.refusal(farm(parameters="speed: 1, radius: 1", **parts))


@pytest.mark.parametrize(
    "rules, x",
    [
        ("do: x = count(house within 30 where self.ill)", 5),
        ("do: x = count(house within 30 where ill)", 5),
        ("{let: {mine: ill}, do: x = count(sheep within 30 where mine) / 119}", 1 / 6),
        ("do: x = count(sheep within 30 where other.ill != ill)", 100 / 3),
        ("do: for sheep within 30 where chance(wool / 2) do other.x += 1", 119),
        ("do: x = 1, do: x += 1", 2),
        ("do: x = 1, {when: ill, do: x = 7}", 2),
        ("do: x += 1, {every: 2, do: x = 0}", 1),
        ("do: x += 1, {when: reset, do: x = 5}", 5),
        ("do: x += 1, {if: reset, do: x = 5}", 5),
        ("do: [grow(1), mass = 2, x = 1]", 1),
    ],
)
def test_what_can_be_meant_is_not(holon, rules, x):
    assert holon.run(farm(rules, measures="x: mean(x)", parameters="reset: true")).measures[
        "x"
    ] == pytest.approx(x)


def test_a_missing_agent_is_infinitely_far_and_in_no_direction(holon):
    rule = (
        "{let: {it: nearest(wolf within 2)}, do: [x = it.distance, y = it.id, "
        "v = (it.distance - 1) * it.direction + it.offset / it.distance]}"
    )
    sheep = holon.run(farm(rule), ranks=2).agents()
    sheep = {name: column[sheep["wool"] > 0] for name, column in sheep.items()}
    is_missing = sheep["y"] == 0
    assert 0 < np.count_nonzero(is_missing) < 120
    assert_array_equal(np.isinf(sheep["x"]), is_missing)
    np.testing.assert_allclose(np.linalg.norm(sheep["v"], axis=1), np.where(is_missing, 0, sheep["x"]))


TOTALS = {
    "count(not ill)": 100,
    "count(sheep or house where not ill)": 100,
    "count(wool < 5)": 120,
    "any(wool == 0)": 0,
    "sum(wool + 1)": 360,
    "mean(wool over sheep or house)": 2,
    "min(wool over sheep or wolf)": 2,
    "mean(mass where not hungry)": 0,
    "count(ill or type == house)": 50,
    "count(not (ill and type == sheep))": 140,
    "mean(wool if type == sheep else 1)": 280 / 160,
    "count(ill or hungry)": 30,
    "sum(wool + fur)": 270,
    "mean(wool + fur)": 270 / 130,
    "mean(count(agent within 30 where not other.ill) over house)": 100,
    "mean(sum(other.fur + 1 over agent within 30) over house)": 40,
    "count(house where nearest(agent within 30 where not other.ill).type == sheep)": 30,
}


def test_a_total_leaves_out_the_types_that_lack_its_variables(holon):
    measures = ", ".join(f'm{i}: "{text}"' for i, text in enumerate(TOTALS))
    assert (
        dict(zip(TOTALS, holon.run(farm(measures=measures), ranks=2).measures.values(), strict=True))
        == TOTALS
    )


@pytest.mark.parametrize(
    "value", ["normal(0.25, 0)", "uniform(0.25, 0.25)", "one_of(0.25, 0.25)", "0.25 + exponential(0)"]
)
def test_a_spread_of_zero_is_a_value(holon, value):
    model = f"""
        space: {{size: [20, 20]}}
        time: {{steps: 1}}
        motion: {{dynamics: inertial}}
        types: {{cell: {{radius: {value}, mass: {value}, cohesion: {value}}}}}
        start: [{{add: {{cell: 5}}}}]
        measures: {{all: count(radius == 0.25 and mass == 0.25 and cohesion == 0.25)}}
    """
    assert holon.run(model).measures["all"] == 5


LUCK = """
parameters: {p: 0.3, extra: false}
space: {size: [20, 20], periodic: true}
time: {steps: 5}
types:
  FIRST_TYPE
  cell:
    state: {FIRST_STATE a: uniform(0, 1), hits: 0, twin: 0, noise: 0, mate: 0, taken: 0}
    rules:
      FIRST_RULE
      - {if: extra, do: noise += uniform(0, 1)}
      - do: [a += normal(0, 1), random_walk(0.3)]
      - {when: chance(p), do: hits += 1}
      - {when: chance(0.3), do: twin += 1}
      - {let: {it: any_one(cell within 2)}, when: react(it), do: mate = it.id}
    actions: [do: taken += 1, do: taken += 10]
start: [{add: {cell: 300}} LAST_START]
"""


def luck(holon, first_type="", first_state="", first_rule="", last_start="", **parameters):
    model = LUCK.replace("FIRST_TYPE", first_type).replace("FIRST_STATE", first_state)
    agents = holon.run(
        model.replace("FIRST_RULE", first_rule).replace("LAST_START", last_start), **parameters
    ).agents()
    return {name: agents[name][:300] for name in ("position", "a", "hits", "twin", "mate", "taken")}


@pytest.mark.parametrize(
    "change",
    [
        {"extra": "true"},
        {"first_rule": "- {when: chance(0.3), do: noise = normal(0, 1)}"},
        {"first_rule": "- {when: false and react(cell within 1), do: noise = 1}"},
        {"first_state": "b: uniform(0, 1),"},
        {"first_type": "dust: {rules: [do: random_walk(0.3)]}", "last_start": ", {add: {dust: 9}}"},
    ],
)
def test_adding_to_a_model_leaves_the_other_draws_alone(holon, change):
    np.testing.assert_equal(luck(holon, **change), luck(holon))


def test_scenarios_share_their_luck_and_rules_do_not(holon):
    low, high = luck(holon), luck(holon, p=0.4)
    assert np.all(high["hits"] >= low["hits"]) and np.any(high["hits"] > low["hits"])
    assert abs(np.corrcoef(low["hits"], low["twin"])[0, 1]) < 0.2
    model = LUCK.replace("chance(0.3)", "chance(0.4)")
    for word in "FIRST_TYPE", "FIRST_STATE", "FIRST_RULE", "LAST_START":
        model = model.replace(word, "")
    edited = holon.run(model).agents()["twin"]
    assert np.all(edited >= low["twin"]) and np.any(edited > low["twin"])


def test_rules_and_calls_that_are_alike_draw_apart(holon):
    rules = "do: x += uniform(0, 1) + uniform(0, 1), do: x += uniform(0, 1) + uniform(0, 1)"
    run = holon.run(
        farm(rules, measures="spread: mean((x - mean(x)) ^ 2)", steps=1).replace("sheep: 100", "sheep: 20000")
    )
    assert run.measures["spread"] == pytest.approx(4 / 12, rel=0.05)


@pytest.mark.parametrize(
    "parts, advice",
    [
        ({"parameters": "radius: 1", "rules": "{when: radius < 2, do: x += 1}"}, "self.radius"),
        ({"parameters": "speed: 1", "measures": "m: count(ill and speed > 0)"}, "self.speed"),
        ({"parameters": "time: 1", "rules": "{when: time > 2, do: x += 1}"}, "not the built-in value"),
        ({"parameters": "sick: 5", "measures": "sick: count(ill), ended: sick == 0"}, "not the measure"),
        ({"parameters": "dt: 0.1", "rules": "do: x += dt"}, "add 'step: dt'"),
        ({"parameters": "k: 1", "events": "{every: {time: 2}, set: {k: 2}}"}, "function of time"),
        ({"rules": "do: random_walk(1e-12)"}, "drown in the rounding"),
    ],
)
def test_a_value_that_is_hidden_or_lost_is_refused(holon, parts, advice):
    assert advice in holon.refusal(farm(**parts))


def test_a_multiple_of_a_decimal_leaves_nothing(holon):
    model = farm("{when: time % 0.3 == 0, do: x += 1}", measures="x: mean(x)", steps="300, step: 0.1")
    assert holon.run(model).measures["x"] == 100
