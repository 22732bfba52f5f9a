"""Bonds, growth and descent."""

import h5py
import numpy as np
import pytest

import holon as package

# The left agent is pinned, and the right is pulled across the middle of the space.
PAIR = """
parameters: {pull: 1, quits: 1000}
space: {size: [20, 4]}
time: {step: 0.01, steps: 300}
bonds: {link: {stiffness: 10, strength: 5}}
types:
  cell:
    radius: 0.5
    drag: 1
    rules:
      - {at: 1, do: "for cell within 2 do bond(link, other)"}
      - {from: 2, do: "push([pull, 0])"}
      - {when: step == quits and mass == 0, do: unbond(link)}
start:
  - {add: {cell: 1}, set: {position: [9.2, 2], mass: 0}}
  - {add: {cell: 1}, set: {position: [10.3, 2]}}
measures: {gap: max(position.x) - min(position.x), bonds: sum(link.count), broken: sum(link.broken)}
"""


@pytest.mark.parametrize("ranks", [1, 2])
def test_a_bond_follows_hookes_law_up_to_its_strength(holon, ranks):
    held = holon.run(PAIR, ranks=ranks, pull=4.9).measures
    assert held == pytest.approx({"gap": 1.49, "bonds": 2, "broken": 0}, abs=1e-4)
    torn = holon.run(PAIR, ranks=ranks, pull=5.1).measures
    assert torn["gap"] > 5 and (torn["bonds"], torn["broken"]) == (0, 2)
    freed = holon.run(PAIR, ranks=ranks, quits=100).measures
    assert freed["gap"] > 2.9 and (freed["bonds"], freed["broken"]) == (0, 0)


CHAINS = """
parameters: {h: 0.03, most: 6}
space: {size: [40, 20]}
time: {step: h, steps: 300}
contacts: false
bonds: {glue: {stiffness: 10, strength: 5, length: 1, most: most}}
types: {cell: {radius: 0.1, rules: [{at: 1, do: "for cell within 1.2 do bond(glue, other)"}]}}
start:
  - {lattice: 1.05, in: {box: {from: [5, 5], to: [30, 6]}}}
  - {lattice: 1.05, in: {box: {from: [5, 9], to: [10, 10]}}}
measures: {broken: sum(glue.broken), largest: max(cluster_size())}
"""


def test_a_step_at_which_a_chain_would_shake_apart_is_refused(holon):
    assert holon.run(CHAINS, h=0.033).measures == {"broken": 0, "largest": 24}
    assert ":5: with a time step of 0.06, agents that have several bonds" in holon.refusal(CHAINS, h=0.06)
    assert holon.run(CHAINS, h=0.09, most=1).measures == {"broken": 0, "largest": 2}


@pytest.mark.parametrize("slab", [10**6, 3])
def test_bonds_join_clusters_in_python_as_in_the_run(holon, monkeypatch, slab):
    monkeypatch.setattr("holon._clusters.SLAB_AGENTS", slab)
    assert package.open(holon.run(CHAINS).folder).snapshot().cluster_sizes().tolist() == [24, 5]


@pytest.mark.parametrize("pull, holds", [(3, 1), (6, 0)])
def test_an_anchor_holds_an_agent_to_a_wall_up_to_its_strength(holon, pull, holds):
    run = holon.run(
        f"""
space: {{size: [20, 40]}}
time: {{step: 0.01, steps: 200}}
regions: {{bed: {{box: {{from: [-1, -1], to: [21, 1]}}}}}}
walls: [{{outside: bed}}]
bonds: {{tether: {{stiffness: 10, strength: 5}}}}
types:
  cell:
    radius: 0.5
    rules: [{{at: 1, do: "bond(tether, bed)"}}, {{from: 2, do: "push([0, {pull}])"}}]
start: [{{add: {{cell: 1}}, set: {{position: [5, 1.6]}}}}, {{add: {{cell: 1}}, set: {{position: [15, 2.1]}}}}]
measures: {{attached: count(cell where attached_to(bed))}}
"""
    )
    agents = run.agents()
    assert list(agents["tether.anchored"]) == [holds, 0] and list(agents["tether.broken"]) == [1 - holds, 0]
    assert run.measures["attached"] == holds
    assert (abs(agents["position"][0, 1] - 1.8) < 1e-4) == holds


def test_both_ends_always_agree_and_no_agent_has_more_than_its_most(holon):
    run = holon.run(
        """
space: {size: [16, 16], periodic: true}
time: {step: 0.01, steps: 80}
bonds: {link: {stiffness: 10, strength: 3, length: 0.8, most: 3}}
types:
  cell:
    radius: 0.3
    drag: 1
    rules:
      - {when: chance(0.3), do: "for cell within 1.5 do bond(link, other)"}
      - {when: chance(0.02), do: unbond(link)}
      - {when: chance(0.005), do: remove()}
      - {when: chance(0.005), do: divide()}
      - {when: chance(0.005), do: position = random_point()}
      - do: random_walk(0.05)
start: [{add: {cell: 400}}]
measures: {most: max(link.count), broken: sum(link.broken)}
""",
        ranks=3,
    )
    assert run.series["most"].max() == 3 and run.measures["broken"] > 100
    with h5py.File(sorted((run.folder / "checkpoints").glob("*.h5"))[-1]) as file:
        ids, partners = file["agents/id"][()], file["agents/link.partners"][()]
    ends = {(int(a), int(b)) for a, row in zip(ids, partners, strict=True) for b in row if b}
    assert len(ends) > 300 and ends == {(b, a) for a, b in ends}
    agents = run.agents()
    assert agents["link.count"].sum() == len(ends)
    place = dict(zip(agents["id"].tolist(), agents["position"], strict=True))
    assert max(np.linalg.norm((place[a] - place[b] + 8) % 16 - 8) for a, b in ends) <= 1.1 + 1e-6


def test_agents_that_are_bonded_and_do_not_touch_become_one_body(holon):
    model = """
parameters: {bonding: true}
space: {size: [40, 12], periodic: true}
time: {step: 0.01, steps: 200}
bonds: {link: {stiffness: 10, strength: 5, length: 1}}
flows: [{velocity: [3, 0]}]
types:
  cell:
    radius: 0.3
    rules: [{when: bonding and step == 1, do: "for cell within 1.1 do bond(link, other)"}]
start: [{lattice: 1, type: cell, in: {box: {from: [14, 4], to: [26, 8]}}}]
observers: {adhesion: {}}
measures: {largest: max(cluster_size())}
"""
    bonded, loose = holon.run(model, ranks=2), holon.run(model, bonding="false")
    assert (bonded.summary["subsumed"], bonded.measures["largest"]) == (48, 48)
    assert (loose.summary["subsumed"], loose.measures["largest"]) == (0, 1)
    np.testing.assert_allclose(bonded.agents()["position"], loose.agents()["position"], atol=1e-3)


def test_a_member_that_lets_go_leaves_its_body(holon):
    run = holon.run(
        """
space: {size: [40, 12], periodic: true}
time: {step: 0.01, steps: 200}
bonds: {link: {stiffness: 10, strength: 5, length: 1}}
types:
  cell:
    radius: 0.3
    rules:
      - {at: 1, do: "for cell within 1.1 do bond(link, other)"}
      - {at: 145, when: id == 1, do: unbond(link)}
      - {from: 146, when: id == 1, do: "push([-1, 0])"}
start: [{lattice: 1, in: {box: {from: [14, 4], to: [18, 8]}}}]
observers: {adhesion: {}}
"""
    )
    # The two that it was bonded to leave with it.
    assert run.series["subsumed"][[144, 145]].tolist() == [16, 13]
    np.testing.assert_allclose(run.agents()["position"][:2, 0], [13.95, 15.5], atol=1e-4)


@pytest.mark.slow
def test_the_examples_show_what_they_describe(holon):
    spheroid = holon.run("spheroid", days=4).agents()
    depth = -np.linalg.norm(spheroid["position"] - spheroid["position"].mean(axis=0), axis=1)
    dead, growing = spheroid["dead"] > 0, spheroid["growing"] > 0
    assert np.median(depth[dead]) > np.median(depth[~dead & ~growing]) > np.median(depth[growing])
    assert holon.run("spheroid", "--steps", 300, days=4, oxygen=3).measures["necrotic"] == 0

    thrombus = holon.run("thrombus", "--steps", 4000)
    with h5py.File(next((thrombus.folder / "log").glob("*.h5"))) as log:
        in_pieces = np.sum((log["removals/caught"][()] > 0) & (log["removals/glue.count"][()] > 0))
    assert thrombus.measures["clot"] > 1000 and in_pieces > 50
    assert holon.run("thrombus", "--steps", 1500, speed=2).measures["activated"] == 0


@pytest.mark.parametrize("dimensions", [2, 3])
def test_cells_grow_exponentially_and_division_keeps_volume_state_and_descent(holon, dimensions):
    run = holon.run(
        f"""
space: {{size: {[60] * dimensions}}}
time: {{step: 0.1, steps: 150}}
lineage: true
types:
  cell:
    radius: uniform(0.8, 1)
    state: {{clone: 0}}
    rules: [{{do: grow(0.2)}}, {{when: radius > 1, do: divide()}}]
start: [{{add: {{cell: 5}}, set: {{clone: id}}}}]
measures: {{bulk: sum(radius ^ {dimensions}), weight: sum(mass)}}
""",
        ranks=2,
    )
    for name in "bulk", "weight":
        np.testing.assert_allclose(
            run.series[name], run.series[name][0] * np.exp(0.02 * np.arange(151)), 1e-4
        )
    agents = run.agents()
    row = {id: row for row, id in enumerate(agents["id"].tolist())}
    daughters = np.flatnonzero(agents["lineage.mother"])
    mothers = [row[int(mother)] for mother in agents["lineage.mother"][daughters]]
    assert len(daughters) == len(row) - 5 > 50
    assert np.all(agents["clone"][daughters] == agents["clone"][mothers])
    assert np.all(agents["lineage.born"][daughters] > agents["lineage.born"][mothers])
    # Each division halves a founder's share.
    assert np.sum(0.5 ** agents["lineage.generation"]) == 5


@pytest.mark.parametrize(
    "bond, action, cause",
    [
        ("{stiffness: 1}", "unbond(link)", "strength"),
        ("{stiffness: 1e4, strength: 1}", "unbond(link)", "would blow up"),
        ("{stiffness: 1, strength: 9}", "unbond(link)", "half of the periodic space"),
        ("{stiffness: 1, strength: 1, most: 99}", "unbond(link)", "at most 64"),
        ("{stiffness: 1, strength: 1}", "unbond(lnk)", "did you mean 'link'"),
        ("{stiffness: 1, strength: 1}", "bond(link, 3)", "the other end of a bond"),
        ("{stiffness: 1, strength: 1}", "link.count = 3", "cannot be set"),
    ],
)
def test_a_mistake_is_named_with_its_line(holon, bond, action, cause):
    message = holon.refusal(
        f"""
space: {{size: [10, 10], periodic: true}}
time: {{step: 0.01, steps: 3}}
bonds: {{link: {bond}}}
types: {{cell: {{rules: [{{do: "{action}"}}]}}}}
"""
    )
    assert cause in message and (".yaml:3:" in message or ".yaml:4:" in message)
