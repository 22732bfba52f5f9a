"""The uses of objects, against what the agents count for themselves."""

import numpy as np
import pytest
from conftest import assert_same_course
from moments import step_when

# The bench is taken away while some sit on it, no one gets to the safe, and no plan uses the statue.
STATION = """
floor: {box: {from: [0, 0], to: [20, 12]}}
time: {step: 0.1, steps: 400}
objects:
  till: {shape: {box: {from: [0, 5], to: [1, 7]}}, capacity: 2, queue: {from: [3, 6], to: [12, 6]}}
  statue: {shape: {box: {from: [9, 0], to: [10, 1]}}}
  bench: {shape: {box: {from: [6, 11], to: [9, 12]}}, capacity: 3}
  safe: {shape: {box: {from: [19, 0], to: [20, 1]}}}
events: [{at: 200, set: {bench.present: false}}, {at: 250, set: {bench.present: true}}]
types:
  traveller:
    state: {paid: 0, rested: 0}
    walks: true
    goals:
      - {when: time > 1000, plan: {use: safe, for: 1}}
      - repeat: true
        plan: [queue: till, {use: till, for: 1 + exponential(1)}, do: paid += 1,
               {use: bench, for: 4}, do: rested += 1]
start: [{add: {traveller: 12}, in: {box: {from: [5, 2], to: [18, 10]}}}]
measures:
  till_uses: till.uses
  bench_uses: bench.uses
  safe_uses: safe.uses
  paid: sum(paid)
  rested: sum(rested)
  at_till: count(using(till))
  at_bench: count(using(bench))
  at_any: count(using())
  for_till: count(queuing(till))
  for_bench: count(queuing(bench))
  for_any: count(queuing())
output: {series_every: 1}
"""
BENCH_AWAY = range(200, 250)


def test_a_use_is_counted_once_as_it_starts(holon):
    series = holon.run(STATION, ranks=2).series
    assert series["rested"][-1] > 5 and not series["safe_uses"].any()
    # A rest takes 40 steps, and the next task one more.
    assert series["bench_uses"][:-41].tolist() == series["rested"][41:].tolist()
    under_way = series["till_uses"] - series["paid"]
    assert under_way.min() == 0 and 2 <= under_way.max() <= 4


def test_an_interrupted_use_counts_again(holon):
    run = holon.run("""
        floor: {box: {from: [0, 0], to: [9, 9]}}
        time: {step: 0.1, steps: 200}
        objects: {desk: {shape: {box: {from: [4, 4], to: [5, 5]}}}}
        types:
          clerk:
            walks: true
            goals: {plan: {use: desk, for: 8}}
            reactions: {when: time > 5, plan: {wait: 1}}
        start: [{add: {clerk: 1}, set: {position: [3, 4.5]}}]
        measures: {uses: desk.uses}
    """)
    assert run.measures["uses"] == 2


def test_without_an_object_any_is_meant(holon):
    series = holon.run(STATION).series
    for kind in ("at", "for"):
        till, bench = series[f"{kind}_till"], series[f"{kind}_bench"]
        assert np.any((till > 0) & (bench > 0))
        assert series[f"{kind}_any"].tolist() == (till + bench).tolist()


def test_uses_outlast_a_restart_on_other_ranks(holon):
    whole = holon.run(STATION)
    is_due = (whole.series["till_uses"] > 0) & np.isin(whole.series["step"], BENCH_AWAY)
    stop = step_when(whole, is_due, "the till has been used and the bench is away")
    half = holon.run(STATION, "--steps", stop, ranks=2)
    assert_same_course(holon.run(STATION, "--resume", *whole.as_far, out=half.folder), whole)


@pytest.mark.parametrize(
    "old, new",
    [
        ("paid += 1", "till.uses += 1"),
        ("bench.present: false", "till.uses: 0"),
        ("capacity: 2", "state: {uses: 0}"),
    ],
)
def test_uses_cannot_be_set(holon, old, new):
    assert "'till.uses' is counted for you" in holon.refusal(STATION.replace(old, new))
