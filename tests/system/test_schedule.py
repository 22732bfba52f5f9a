"""What the adaptive schedule leaves out, against the paper's fixed one."""

import h5py
import numpy as np
import pytest
from pytest import approx

PAIR = """
parameters: {loosened: 0}
space: {size: [20, 20]}
time: {step: 0.01, steps: 400}
contacts: {stiffness: 20}
types: {cell: {radius: 0.5, cohesion: 2}}
start: [{add: {cell: 2}, set: {position: "[8 + 0.9 * id, 10]"}}]
events: [{at: loosened, do: cohesion = 2.1, if: loosened > 0}]
observers:
  adhesion: {wait: 0, threshold: 3, learn_every: 10, validate_every: 10, validate_for: 2, schedule: SCHEDULE}
"""


def steps_of_tests(holon, schedule, steps, **parameters):
    """When tests ended: each takes the confidence half of the way to 1."""
    run = holon.run(PAIR.replace("SCHEDULE", schedule), "--steps", steps, "--snapshot-every", 5, **parameters)
    doubt = [1 - run.meta_agents(step)["confidence"][0] for step in range(10, steps + 1, 5)]
    return [12 + 5 * i for i in np.flatnonzero(np.diff(doubt))]


def test_a_body_that_keeps_passing_is_tested_less_often(holon):
    assert steps_of_tests(holon, "fixed", 55) == [12, 22, 32, 42, 52]
    assert steps_of_tests(holon, "adaptive", 235) == [12, 32, 72, 152, 232]


def test_a_change_of_cohesion_brings_the_next_test_forward(holon):
    assert steps_of_tests(holon, "adaptive", 105, loosened=85) == [12, 32, 72, 92]


def test_an_unknown_schedule_is_refused(holon):
    assert "unknown schedule 'lazy'; use adaptive, or fixed" in holon.refusal(
        PAIR.replace("SCHEDULE", "lazy")
    )


def test_a_resumed_run_keeps_its_schedule(holon):
    fixed = PAIR.replace("SCHEDULE", "fixed")
    first = holon.run(fixed, "--steps", 45)
    resumed = holon.run(PAIR.replace("SCHEDULE", "adaptive"), "--resume", out=first.folder)
    assert resumed.checksum == holon.run(fixed).checksum and "keeps the fixed schedule" in resumed.output


@pytest.mark.parametrize("contact, joins", [(80, False), (120, True)])
def test_a_sampled_edge_grows_as_fast(holon, contact, joins):
    run = holon.run(f"""
space: {{size: [20, 20]}}
time: {{steps: 200}}
contacts: false
types: {{cell: {{radius: 0.5}}}}
start: [{{add: {{cell: 2}}, set: {{position: "[5 * id, 10]"}}}}]
events: [{{at: {200 - contact}, when: id == 2, do: "position = [5.9, 10]"}}]
observers: {{adhesion: {{wait: 0, threshold: 100, learn_every: 200}}}}
""")
    assert run.summary["subsumed"] == 2 * joins


ROD = """
parameters: {current: 1}
space: {size: [60, 60], periodic: true}
time: {step: 0.01, steps: 1000}
contacts: false
flows: [{velocity: "[current * sin(position.y / 8), 0.3]", from: 6}]
types: {bead: {radius: 0.5}}
start: [{add: {bead: 9}, set: {position: "[10, 4 + 0.9 * id]"}}]
events: [{at: 500, set: {current: -2}}]
observers: {adhesion: {wait: 0, threshold: 3, learn_every: 5, validate: false, schedule: SCHEDULE}}
"""


def test_a_coasting_body_follows_the_flow_with_a_small_part_of_the_work(holon):
    fixed, adaptive = (holon.run(ROD.replace("SCHEDULE", name)) for name in ("fixed", "adaptive"))
    assert adaptive.summary["rules_tried"] < fixed.summary["rules_tried"] / 20
    assert np.abs(fixed.agents()["position"][:, 0] - 10).max() > 4
    assert adaptive.agents()["position"] == approx(fixed.agents()["position"], abs=0.1)


@pytest.mark.parametrize("stiffness, validate", [(5, "false"), (10, "true"), (30, "false")])
def test_a_coasting_body_comes_to_rest_in_a_trap(holon, stiffness, validate):
    run = holon.run(f"""
space: {{size: [40, 40]}}
time: {{step: 0.01, steps: 1000}}
contacts: false
types:
  bead: {{radius: 0.5, rules: [{{from: 6, do: "push({stiffness} * ([15 + 0.9 * id, 20] - position))"}}]}}
start: [{{add: {{bead: 9}}, set: {{position: "[15 + 0.9 * id, 17]"}}}}]
observers: {{adhesion: {{wait: 0, threshold: 3, learn_every: 5, validate: {validate}}}}}
measures: {{height: mean(position.y)}}
""")
    assert run.summary["subsumed"] == 9
    assert run.series["height"][300:] == approx(20, abs=0.01)


@pytest.mark.parametrize("push", ["normal(0, 1)", "1 - velocity.x", "count(bead touching)", "sin(step)"])
def test_a_body_does_not_coast_on_a_push_that_may_change_by_itself(holon, push):
    model = ROD.replace("{radius: 0.5}", f'{{radius: 0.5, rules: [{{from: 6, do: "push([{push}, 0])"}}]}}')
    fixed, adaptive = (
        holon.run(model.replace("SCHEDULE", name), "--steps", 60).agents() for name in ("fixed", "adaptive")
    )
    assert adaptive["position"] == approx(fixed["position"], abs=1e-5)


# Balls roll along the top of a pinned slab, whose members could all be marked by a touch.
SLAB = """
parameters: {depth: 4}
space: {size: [40, 60], periodic: [true, false]}
time: {step: 0.01, steps: 150}
contacts: {stiffness: 20}
types:
  brick:
    radius: 0.5
    mass: 0
    state: {marked: false}
    rules: [{when: not marked and touching(ball), do: marked = true}]
  ball: {radius: 0.4, abstract: false,
         rules: [{do: "push([8, -3])"}, {when: chance(0.05), do: [remove(), spawn(ball)]}]}
start:
  - add: {brick: 45 * depth}
    set: {position: "[(id % 45) * 40 / 45, 40 - 0.9 * floor((id - 1) / 45)]"}
  - {add: {ball: 4}, set: {position: "[10 * (id % 4), 41.5]"}}
observers: {adhesion: {wait: 0, threshold: 3, learn_every: 5, validate: false}}
engine: {rebalance_every: 40, imbalance: 0}
"""


def test_a_pinned_body_costs_rules_only_where_it_is_touched(holon):
    def tried_once_abstracted(depth):
        return np.diff(
            [holon.run(SLAB, "--steps", n, depth=depth).summary["rules_tried"] for n in (10, 150)]
        )[0]

    assert tried_once_abstracted(30) < 1.5 * tried_once_abstracted(4)


def test_agents_meet_a_resting_body_as_they_would_its_members(holon):
    plain = holon.run(SLAB, "--abstraction", "off").agents()
    assert 10 < plain["marked"].sum() < 180
    for ranks in 1, 3:
        run = holon.run(SLAB, ranks=ranks)
        assert run.summary["subsumed"] == 180
        for name in "id", "position", "marked":
            np.testing.assert_array_equal(run.agents()[name], plain[name])


@pytest.mark.parametrize("schedule, spreads", [("fixed", True), ("adaptive", False)])
def test_members_ignore_the_touch_of_a_type_that_no_rule_asks_about(holon, schedule, spreads):
    run = holon.run(f"""
space: {{size: [20, 20]}}
time: {{steps: 12}}
contacts: false
types:
  cell: {{radius: 0.5, state: {{lit: false}},
          rules: [{{when: touching(cell where other.lit), do: lit = true}}]}}
  dust: {{radius: 0.1, abstract: false}}
start: [{{add: {{cell: 2}}, set: {{position: "[8 + 0.9 * id, 10]"}}}},
        {{add: {{dust: 1}}, set: {{position: [10.3, 10]}}}}]
events: [{{at: 8, for: cell, when: id == 1, do: lit = true}}]
observers: {{adhesion: {{wait: 0, threshold: 3, learn_every: 5, validate: false, schedule: {schedule}}}}}
""")
    assert run.agents()["lit"][1] == spreads


def test_only_the_adaptive_schedule_needs_format_2(holon):
    for schedule, version in ("fixed", 1), ("adaptive", 2):
        run = holon.run(PAIR.replace("SCHEDULE", schedule), "--steps", 20)
        with h5py.File(run.folder / "checkpoints/step-0000000020.h5") as checkpoint:
            assert checkpoint.attrs["format_version"] == version
