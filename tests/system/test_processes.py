"""Processes, their order, and drives."""

import re

import numpy as np
import pytest

CHAIN = """
space: {size: [10, 10]}
time: {steps: 1}
types:
  unit:
    state: {a: 1, b: 0, c: 0, d: 0}
    rules: [do: d = c + 1]
processes:
  last: {rules: [do: c = 10 * b]}
  middle: {rules: [do: b = 10 * a]}
  first: {rules: [do: a += 1]}
start: [{add: {unit: 1}}]
"""


def order_of(holon, model):
    return re.findall(r"^  (\w+): (?:never )?shared", holon.call("check", holon.model(model)).stdout, re.M)


def test_a_process_runs_after_those_that_feed_it_and_loose_rules_come_last(holon):
    agents = holon.run(CHAIN).agents()
    assert [agents[name][0] for name in "abcd"] == [2, 20, 200, 201]
    assert order_of(holon, CHAIN) == ["first", "middle", "last"]


def test_processes_that_feed_each_other_run_as_written(holon):
    model = CHAIN.replace("do: a += 1", "do: a += 1 + c")
    assert order_of(holon, model) == ["last", "middle", "first"]
    agents = holon.run(model, "--steps", 2).agents()
    assert [agents[name][0] for name in "abc"] == [103, 20, 100]


@pytest.mark.parametrize("ranks", [1, 3])
def test_a_process_reads_what_an_earlier_one_gave_the_neighbours(holon, ranks):
    model = """
    space: {size: [12, 12], periodic: true}
    time: {steps: 1}
    types: {unit: {state: {mark: 0, total: 0}}}
    processes:
      read: {rules: [do: total = sum(other.mark over unit within 2)]}
      write: {rules: [do: mark = id]}
    start: [{add: {unit: 150}}]
    """
    agents = holon.run(model, ranks=ranks).agents()
    ways = (agents["position"][:, None] - agents["position"] + 6) % 12 - 6
    near = (np.linalg.norm(ways, axis=2) < 2) & ~np.eye(150, dtype=bool)
    np.testing.assert_array_equal(agents["total"], near @ agents["id"].astype(float))


def test_a_process_is_for_the_types_that_it_names(holon):
    model = """
    space: {size: [10, 10]}
    time: {steps: 3}
    types: {old: {state: {age: 0}}, young: {state: {age: 0}}}
    processes: {ageing: {for: young, rules: [do: age += 1]}}
    start: [{add: {old: 1}}, {add: {young: 1}}]
    """
    assert list(holon.run(model).agents()["age"]) == [0, 3]


DRIVEN = """
parameters: {persistence: 1.5, alarm_at: 1000}
space: {size: [10, 10]}
time: {steps: 60}
types:
  unit:
    state: {doing: 0}
    persistence: persistence
    goals: [{when: step >= alarm_at, plan: [do: doing = 3, wait: 1000]}]
    drives:
      rest: {urge: 10, plan: [do: doing = 1, wait: 1000]}
      eat: {urge: step / 2, plan: [do: doing = 2, wait: 1000]}
start: [{add: {unit: 1}}]
measures: {doing: max(doing)}
"""


@pytest.mark.parametrize("persistence, turning_step", [(1, 21), (1.5, 31), (2.5, 51)])
def test_an_urge_takes_over_when_it_outdoes_the_present_one_by_the_persistence(
    holon, persistence, turning_step
):
    doing = holon.run(DRIVEN, persistence=persistence).series["doing"]
    assert doing[10] == 1 and doing[-1] == 2
    assert np.argmax(doing == 2) == turning_step + np.argmax(doing == 1) - 1


def test_a_goal_is_more_urgent_than_any_drive(holon):
    doing = holon.run(DRIVEN, alarm_at=10).series["doing"]
    assert doing[9] == 1 and set(doing[13:]) == {3}


def test_no_urge_means_no_plan(holon):
    model = DRIVEN.replace("urge: 10", "urge: 0").replace("step / 2", "-1")
    assert not holon.run(model).series["doing"].any()


SHARED = """
space: {size: [10, 10]}
time: {steps: 1}
types: {unit: {state: {a: 0, ill: false}}}
processes:
  think: {threshold: 1, rules: [do: a += 1]}
observers:
  sharing: {schedule: fixed, distance: 2}
start: [{add: {unit: 5}}]
"""


@pytest.mark.parametrize(
    "old, new, line, words",
    [
        ("threshold: 1", "threshold: 0", 5, "threshold"),
        ("threshold: 1", "threshold: never", 7, "nothing to share"),
        ("threshold: 1", "treshold: 1", 5, "threshold"),
        ("rules: [do: a += 1]", "rules: []", 5, "does nothing"),
        ("rules: [do: a += 1]", "includes: walking", 5, "no type walks"),
        ("rules: [do: a += 1]", "includes: dreams", 5, "walking, plans or drives"),
        ("do: a += 1", "{when: claim(nearest(unit within 1)), do: a += 1}", 5, "cannot be shared"),
        ("fixed", "often", 7, "unknown schedule"),
        ("distance: 2", "every: 2", 7, "distance"),
        ("distance: 2", "distance: 2, largest: 251", 7, "at most 250"),
        ("distance: 2", "distance: 2, hysteresis: 0.5", 7, "1 or more"),
        ("distance: 2", "distance: 2, classes: {x: {of: ill, by: mean}}", 7, "has no mean"),
        ("distance: 2", "distance: 2, classes: {x: {of: a, by: mode}}", 7, "not 'mode'"),
        ("distance: 2", "distance: 2, classes: {x: {of: a}, y: {of: a}}", 7, "in class 'x' already"),
        ("distance: 2", "distance: 2, classes: {x: {of: radius}}", 7, "belongs to a body"),
        ("distance: 2", "distance: 2, interest: [{near: [1, 1]}]", 7, "within"),
        ("state: {a: 0,", "drives: {x: {plan: [wait: 1]}}, state: {a: 0,", 3, "urge"),
        ("state: {a: 0,", "persistence: 2, state: {a: 0,", 3, "drives"),
    ],
)
def test_a_mistake_is_named_with_its_line(holon, old, new, line, words):
    message = holon.refusal(SHARED.replace(old, new))
    assert f".yaml:{line}:" in message and words in message
