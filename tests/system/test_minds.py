"""Goals, reactions and tasks, and the objects that they act on."""

import numpy as np
import pytest

import holon as package


def first_time(run, measure, value):
    return run.series["time"][np.argmax(run.series[measure] >= value)]


def test_a_reaction_interrupts_a_plan_which_then_resumes(holon):
    run = holon.run("""
        space: {size: [5, 5]}
        time: {step: 0.1, steps: 600}
        plans: {work: [wait: 10, do: done += 1, wait: 10, do: done += 1]}
        types:
          clerk:
            state: {done: 0, calls: 0, fires: 0}
            goals: [work]
            reactions:
              - {when: 31 < time < 32, plan: [wait: 1, do: fires += 1]}
              - {when: 4 < time < 20 or time > 29, plan: [wait: 7, do: calls += 1]}
        start: [{add: {clerk: 1}}]
        measures: {done: sum(done), calls: sum(calls), fires: sum(fires)}
    """)
    assert first_time(run, "calls", 1) == pytest.approx(11, abs=0.5)
    assert first_time(run, "done", 1) == pytest.approx(17, abs=1)
    assert first_time(run, "done", 2) == pytest.approx(27, abs=1)
    # The second call gives way to the fire, and a cause that lasts counts once.
    assert first_time(run, "fires", 1) == pytest.approx(32, abs=0.5)
    assert run.measures == {"done": 2, "calls": 1, "fires": 1}


def test_the_first_goal_that_holds_takes_over_and_one_that_repeats_comes_back(holon):
    run = holon.run("""
        space: {size: [5, 5]}
        time: {step: 0.1, steps: 400}
        types:
          clerk:
            state: {meals: 0, rounds: 0}
            goals:
              - {when: time > 10, plan: [{wait: infinity, until: time > 25}, do: meals += 1]}
              - {repeat: true, plan: [wait: 2.6, do: rounds += 1]}
        start: [{add: {clerk: 1}}]
        measures: {meals: sum(meals), rounds: sum(rounds)}
    """)
    assert run.series["rounds"][[100, 270, 400]].tolist() == [3, 3, 7]
    assert run.measures["meals"] == 1


SHOP = """
floor: {box: {from: [0, 0], to: [30, 12]}}
time: {steps: 3000}
objects:
  till: {shape: {box: {from: [0, 5], to: [1, 7]}}, capacity: 2, queue: {from: [3, 6], to: [14, 6]},
         state: {takings: 0}}
types:
  shopper:
    state: {joined: 0, served: 0, left: 0}
    walks: true
    goals:
      - plan: [queue: till, {use: till, for: 6}, do: [till.takings += id, left = time],
               go_to: [25, 1], do: remove()]
    rules:
      - {when: joined == 0 and (queuing(till) or using(till)), do: joined = time}
      - {when: served == 0 and using(till), do: served = time}
start: [{add: {shopper: 14}, in: {box: {from: [18, 2], to: [30, 12]}}}]
measures: {at_till: count(using(till)), takings: till.takings,
           in_line: count(queuing(till) and abs(position.y - 6) < 0.4)}
stop: count() == 0
output: {log: true}
"""


def test_a_queue_is_served_in_order_and_to_capacity(holon):
    run = holon.run(SHOP, ranks=3)
    shoppers = package.open(run.folder).removals.to_pandas().sort_values(["joined", "served"])
    assert len(shoppers) == 14 and run.measures["takings"] == 105
    assert run.series["at_till"].max() == 2 and run.series["in_line"].max() >= 8
    assert shoppers.served.is_monotonic_increasing and np.all(shoppers.left - shoppers.served >= 6)


def test_a_leader_opens_a_door_and_is_followed_round_corners(holon):
    run = holon.run(
        """
        floor: POLYGON ((0 0, 20 0, 20 20, 0 20, 0 17, 17 17, 17 3, 0 3, 0 0))
        time: {steps: 1400}
        objects: {door: {shape: {box: {from: [17, 10], to: [20, 10.1]}}}}
        types:
          guide: {walks: {speed: 1}, goals: {plan: [wait: 1, open: door, go_to: [2, 18.5]]}}
          tourist:
            walks: true
            senses: {vision: {range: 8, angle: 270}}
            goals: {repeat: true, plan: {follow: guide}}
        start:
          - {add: {guide: 1}, set: {position: [4, 1.5]}}
          - {add: {tourist: 3}, in: {box: {from: [0, 0], to: [2.5, 3]}}}
        measures: {open: door.open, reached: max(position.y)}
    """,
        ranks=2,
    )
    assert run.series["reached"][np.argmax(run.series["open"])] == pytest.approx(9.4, abs=0.2)
    assert np.all(np.linalg.norm(run.agents()["position"] - [2, 18.5], axis=1) < 2.5)


def test_rivals_for_an_object_are_settled_by_lot_and_additions_all_count(holon):
    model = """
        floor: {box: {from: [0, 0], to: [30, 30]}}
        time: {steps: 40}
        objects: {sign: {shape: {circle: {at: [3, 3], radius: 1}}, state: {owner: 0, sum: 0}}}
        types: {a: {rules: {do: [sign.owner = 0, sign.owner = id, sign.sum += 1 / id]}}}
        start: [{add: {a: 100}}]
        measures: {owner: sign.owner, sum: sign.sum}
    """
    one, three = holon.run(model), holon.run(model, ranks=3)
    np.testing.assert_equal(one.series, three.series)
    assert one.series["owner"][1:].min() > 0 and len(set(one.series["owner"])) > 25
    assert one.measures["sum"] == pytest.approx(40 * np.sum(1 / np.arange(1, 101)), rel=1e-12)


MISTAKEN = """
floor: {box: {from: [0, 0], to: [9, 9]}}
time: {steps: 1}
objects: {door: {shape: {box: {from: [4, 4], to: [5, 5]}}}}
lines: {gate: {from: [0, 1], to: [9, 1]}}
stimuli: {bang: {audible: true}}
messages: {news: {}}
types:
  statue: {senses: {hearing: true}}
  person: {walks: true, TYPE}
"""


@pytest.mark.parametrize(
    "text, cause",
    [
        ("goals: [flee]", "unknown plan 'flee'"),
        ("goals: {plan: {goto: door}}", "did you mean 'go_to'"),
        ("goals: {plan: {go_to: door, wait: 1}}", "a task has one of"),
        ("goals: {plan: {use: dor, for: 1}}", "did you mean 'door'"),
        ("goals: {plan: {use: door}}", "'use' needs 'for'"),
        ("goals: {plan: {go_to: door, choose: best}}", "'quickest', the 'nearest' or 'any'"),
        ("goals: {plan: {follow: statue}}", "type 'person' cannot see"),
        ("reactions: {plan: {wait: 1}}", "a reaction needs 'when'"),
        ("rules: {do: door.opn = true}", "did you mean 'open'"),
        ("rules: {do: gate.forward = 0}", "counted for you"),
        ("rules: {do: walk.arrived = true}", "kept for you"),
        ("rules: {when: bang.heard, do: halt()}", "type 'person' has no 'bang.heard'"),
        ("rules: {when: bang, do: halt()}", "name one after a dot"),
        ("rules: {do: emit(bong)}", "did you mean 'bang'"),
        ("rules: {do: send(news to person, 1)}", "carries no value"),
        ("rules: {do: send(news to person where true)}", "add 'within DISTANCE'"),
        ("radius: 20", "give it in metres"),
    ],
)
def test_a_mistake_is_named(holon, text, cause):
    done = holon.call("check", holon.model(MISTAKEN.replace("TYPE", text)))
    assert done.returncode == 2 and cause in done.stderr, done.stderr
