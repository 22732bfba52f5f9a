"""Situations in which distributed simulators have lost or doubled agents."""

import numpy as np
import pytest
from pytest import approx


@pytest.mark.parametrize("agents", [0, 1, 2])
def test_more_ranks_than_agents_or_blocks(holon, agents):
    model = f"""
space: {{size: 2.5, periodic: true}}
time: {{step: 0.01, steps: 30}}
motion: {{temperature: 1}}
types: {{ball: {{radius: 0.5, cohesion: 5}}}}
start: [{{add: {{ball: {agents}}}}}]
observers: {{adhesion: {{schedule: fixed, wait: 0, threshold: 2, learn_every: 5}}}}
"""
    four = holon.run(model, ranks=4)
    assert four.checksum == holon.run(model).checksum
    assert four.agents()["position"].shape == (agents, 3)


def test_a_blob_crosses_the_box_while_every_step_rebalances(holon):
    model = """
space: {size: [60, 20, 20], periodic: true}
time: {step: 0.01, steps: 80}
flows: [{velocity: [80, 15, 0]}]
types: {ball: {radius: 0.5}}
start: [{add: {ball: 1000}, in: {sphere: {at: [10, 10, 10], radius: 7}}}]
engine: {rebalance_every: 1, imbalance: 0}
"""
    run = holon.run(model, ranks=4)
    assert run.summary["rebalances"] == 80
    assert list(run.agents()["id"]) == list(range(1, 1001))
    assert run.checksum == holon.run(model).checksum


def test_rebalancing_follows_agents_that_gather_in_a_corner(holon):
    run = holon.run(
        """
space: {size: [100, 100]}
time: {step: 0.01, steps: 120}
types: {ball: {radius: 0.1, rules: [{until: 90, do: "move(([20, 20] - position) / 60)"}]}}
start: [{add: {ball: 5000}}]
engine: {rebalance_every: 10}
""",
        ranks=3,
    )
    # It follows the crowd, and rests once that does.
    assert 3 <= run.summary["rebalances"] <= 10


def test_an_agent_that_jumps_far_arrives_with_the_state_of_that_step(holon):
    model = """
space: {size: [700, 10], periodic: true}
time: {steps: 9}
types:
  flea:
    radius: 0.01
    state: {hops: 0, first: position}
    rules:
      - {when: id % 2 == 0, do: "position = position + [330, 0]; hops += id"}
      - {when: id % 2 == 1, do: "move([330, 0]); hops += id"}
start: [{add: {flea: 200}}]
"""
    run = holon.run(model, ranks=7)
    agents = run.agents()
    assert list(agents["hops"]) == list(9 * agents["id"])
    assert agents["position"] == approx((agents["first"] + [9 * 330, 0]) % 700, abs=1e-4)
    assert run.checksum == holon.run(model).checksum


@pytest.mark.parametrize("abstraction", ["off", "on"])
def test_a_cluster_where_four_ranks_meet_keeps_its_momentum(holon, abstraction):
    model = """
space: {size: [40, 40], periodic: true}
time: {step: 0.005, steps: 400}
motion: {dynamics: inertial}
contacts: {stiffness: 300, damping: 5, friction: 0.2}
types:
  ball: {radius: 0.5, mass: "uniform(1, 3)", cohesion: 20, velocity: "[0.3, 0.1] + random_direction()"}
start: [{lattice: 0.96, in: {circle: {at: [20, 20], radius: 8}}}]
observers: {adhesion: {schedule: fixed, wait: 50, threshold: 30, learn_every: 20, validate_every: 30}}
measures: {px: sum(mass * velocity.x), py: sum(mass * velocity.y)}
"""
    run = holon.run(model, "--abstraction", abstraction, ranks=4)
    for name in "px", "py":
        assert np.ptp(run.series[name]) < 1e-4 * abs(run.series[name][0])
    assert (run.summary["spanning_meta_agents"] > 0) == (abstraction == "on")
