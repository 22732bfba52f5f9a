"""What absorb() books to agents is what the grid has lost."""

import numpy as np
import pytest
from conftest import assert_same_course

CULTURE = """
parameters: {greed: 3, period: 1, spread: 1, leaks: true}
space: {size: [20, 20]}
time: {step: 0.1, steps: 60}
walls: [{outside: {box: {from: [9.3, 2], to: [9.4, 21]}}}]
substances:
  drug: {diffusion: spread, spacing: 1, start: 1, every: period, through_walls: leaks}
  waste: {diffusion: 0, spacing: 4, through_walls: true}
types:
  cell:
    radius: 0.3
    state: {inner: 0, outer: 0}
    rules:
      - do: ["absorb(drug, greed * drug, into = inner)", random_walk(0.3)]
      - {when: chance(0.2), do: "absorb(drug, greed, into = outer)"}
      - {when: chance(0.01), do: [inner /= 2, outer /= 2, divide()]}
      - {when: chance(0.02), do: "position = [uniform(1, 19), uniform(1, 19)]"}
  dying:
    radius: 0.3
    state: {inner: 0}
    rules:
      - do: absorb(drug, greed * drug, into = inner)
      - {when: chance(0.03), do: ["secrete(waste, inner / dt)", remove()]}
start: [{add: {cell: 150, dying: 30}}]
measures: {medium: amount(drug), total: amount(drug) + amount(waste) + sum(inner) + sum(outer)}
"""


@pytest.mark.parametrize(
    "parameters",
    [
        {},
        {"greed": 1e4, "leaks": False},
        {"period": 7, "leaks": False},
        {"period": 3, "spread": 1e4, "greed": 0.3},
    ],
    ids=str,
)
def test_the_grid_and_the_agents_keep_the_whole_amount_in_every_step(holon, parameters):
    run = holon.run(CULTURE, ranks=3, **parameters)
    series = run.series
    assert series["medium"][-1] < 0.6 * series["medium"][0]
    np.testing.assert_allclose(series["total"], series["total"][0], rtol=1e-12)
    assert_same_course(run, holon.run(CULTURE, **parameters))


def test_so_they_do_in_a_flow_that_divides_each_update(holon):
    series = holon.run("""
space: {size: [16, 8], periodic: true}
time: {step: 1, steps: 12}
flows: [{velocity: [5, 1]}]
substances: {drug: {diffusion: 0.1, spacing: 1, start: 1, every: 2}}
types: {cell: {radius: 0.3, mass: 0, state: {inner: 0}, rules: [do: "absorb(drug, drug, into = inner)"]}}
start: [{add: {cell: 20}}]
measures: {medium: amount(drug), total: amount(drug) + sum(inner)}
""").series
    assert series["medium"][-1] < 64
    np.testing.assert_allclose(series["total"], 128, rtol=1e-12)


def test_agents_in_one_cell_share_what_it_gives_by_what_they_ask(holon):
    agents = holon.run("""
space: {size: [1, 1]}
time: {steps: 1}
contacts: false
substances: {drug: {diffusion: 0, spacing: 1, start: 1}}
types:
  booking: {radius: 0.01, state: {got: 0}, rules: [do: "absorb(drug, position.x, into = got)"]}
  plain: {radius: 0.01, rules: [do: "absorb(drug, 2)"]}
start: [{add: {booking: 5}}, {add: {plain: 1}}]
""").agents()
    asked = agents["position"][:, 0] * (agents["type"] == 0)
    np.testing.assert_allclose(agents["got"], asked / (1 + 2 + asked.sum()), rtol=1e-6)


def test_members_of_a_body_book_as_free_agents_do_and_their_rules_notice(holon):
    model = """
parameters: {observed: true}
space: {size: [30, 30]}
time: {step: 0.1, steps: 200}
substances: {drug: {diffusion: 5, spacing: 1, start: 1, every: 2}}
types:
  cell:
    radius: 0.5
    mass: 0
    cohesion: 1
    state: {inner: 0, sick: false, warned: false}
    rules:
      - do: absorb(drug, 0.2 * drug, into = inner)
      - {when: inner > 1.5, do: sick = true}
      - {when: "any(cell touching where other.inner > 1.8)", do: warned = true}
start: [{lattice: 0.95, in: {box: {from: [5, 5], to: [25, 25]}}}]
measures: {ill: count(sick), wary: count(warned), total: amount(drug) + sum(inner)}
"""
    plain, observed = holon.run(model), holon.run(model, "--abstraction", "on", ranks=2)
    assert observed.series["subsumed"][100] > 300
    assert observed.series["wary"][100] < observed.series["wary"][-1]
    for measure in ("ill", "wary", "total"):
        np.testing.assert_array_equal(observed.series[measure], plain.series[measure])
    np.testing.assert_allclose(observed.series["total"], 900, rtol=1e-12)


@pytest.mark.parametrize(
    ("rest", "cause"),
    [
        ("inner", "takes only 'into = VARIABLE'"),
        ("into = mass", "a number under 'state'"),
        ("into = iner", "'inner'"),
    ],
)
def test_a_bad_booking_is_refused(holon, rest, cause):
    assert cause in holon.refusal(CULTURE.replace("into = outer", rest))
