"""Models without a space, and the cut of who meets whom."""

import h5py
import numpy as np
import pytest
from conftest import assert_same_course

import holon as package

CHECKED = {"HOLON_VALIDATE": "1"}

LIVING = """
time: {steps: 24}
lineage: true
types:
  cell:
    state: {age: 0, mass: "uniform(1, 2)", views: [0, 1, 2]}
    rules:
      - do: [age += 1, views *= 0.5]
      - {when: chance(0.1), do: "spawn(cell, mass = mass)"}
      - {when: chance(0.06), do: divide()}
      - {when: chance(0.1), do: remove()}
start: [{file: cells.csv}, {add: {cell: 200}}]
sources: [{add: {cell: 2.5}}]
measures: {weight: mean(mass)}
output: {log: true}
engine: {rebalance_every: 5, imbalance: 0}
"""


def test_agents_are_born_and_removed_alike_on_any_ranks_and_have_no_places(holon):
    holon.write("cells.csv", "The founders\nname;age;id\nann;3;7\nbob;4;9\n")
    run = holon.run(LIVING, "--snapshot-every", 12, env=CHECKED)
    first, last = run.agents(0), run.agents()
    assert first["id"].tolist() == [7, 9, *range(10, 210)] and first["age"][:3].tolist() == [3, 4, 0]
    assert len(set(last["id"].tolist())) == len(last["id"]) > 400 and last["views"].shape[1] == 3
    assert not {"position", "velocity", "radius"} & set(last) and last["mass"].min() > 1
    half = holon.run(LIVING, "--steps", 11, ranks=3, env=CHECKED)
    assert_same_course(holon.run(LIVING, "--resume", "--steps", 24, ranks=2, out=half.folder), run)
    results = package.open(run.folder)
    assert len(results.births) - len(results.removals) == len(last["id"]) - 202
    assert len(results.snapshot().size) == 0
    heirs = LIVING.replace("{file: cells.csv}, {add: {cell: 200}}", f"{{snapshot: {run.snapshots[-1]}}}")
    assert holon.run(heirs, "--steps", 3, ranks=2, env=CHECKED).series["agents"][0] == len(last["id"])


BARE = "time: {steps: 1}\ntypes: {cell: {state: {x: 0}, rules: [do: x = 1]}}\nstart: [{add: {cell: 5}}]\n"


@pytest.mark.parametrize(
    "old, new, what",
    [
        ("x = 1", "x = count(cell within 2)", "'within'"),
        ("x = 1", "x = count(cell touching)", "'touching'"),
        ("x = 1", "x = position.x", "'position'"),
        ("x = 1", "radius += 1", "'radius'"),
        ("x = 1", "x = speed", "'speed'"),
        ("x = 1", "x = volume()", "'volume()'"),
        ("time:", "measures: {most: max(cluster_size())}\ntime:", "'cluster_size()'"),
        ("x = 1", "random_walk(1)", "'random_walk()'"),
        ("state:", "radius: 1, state:", "'radius'"),
        ("add: {cell: 5}", "lattice: 1", "a lattice"),
        ("add: {cell: 5}", "add: {cell: 5}, in: {circle: {at: [0, 0], radius: 1}}", "a region"),
        ("time:", "substances: {food: {}}\ntime:", "'substances'"),
    ],
)
def test_what_needs_a_place_asks_for_a_space(holon, old, new, what):
    assert f"{what} needs a space, and the model has none; add 'space'" in holon.refusal(
        BARE.replace(old, new)
    )


LINKED = """
parameters: {agents: 1}
time: {steps: 1}
links: {tie: {start: {file: ties.csv}}}
types: {node: {state: {x: 0}, rules: [do: x = sum(other.id over node linked by tie)]}}
start: [{add: {node: agents}}]
output: {checkpoint_every: 0, snapshots: {links: false}}
"""


def ranks_by_id(run):
    with h5py.File(run.snapshots[-1]) as file:
        rows, ids = file["agents"].attrs["rank_rows"].astype(int), file["agents/id"][()]
    return np.repeat(np.arange(len(rows)), rows)[np.argsort(ids)]


def cut(holon, ends, agents, ranks):
    """The share of the links that lie between ranks, and the busiest rank's work over the mean."""
    ends = np.unique(np.sort(ends[ends[:, 0] != ends[:, 1]]), axis=0)
    np.savetxt(holon.folder / "ties.csv", ends + 1, fmt="%d", delimiter=",", header="from,to", comments="")
    run = holon.run(LINKED, ranks=ranks, agents=agents)
    sums = np.bincount(ends.ravel(), ends[:, ::-1].ravel() + 1, agents)
    assert np.array_equal(run.agents()["x"], sums)
    owner = ranks_by_id(run)
    work = np.bincount(owner, 2 + np.bincount(ends.ravel(), minlength=agents), ranks)
    share = np.mean(owner[ends[:, 0]] != owner[ends[:, 1]])
    assert run.summary["cut_share"] == pytest.approx(share, abs=0.02)
    return share, work.max() / work.mean()


def test_planted_communities_are_recovered_whatever_their_ids(holon):
    agents, size, random = 12000, 2000, np.random.default_rng(1)
    one = random.integers(agents, size=5 * agents)
    near = one // size * size + random.integers(size, size=len(one))
    other = np.where(random.random(len(one)) < 0.1, random.integers(agents, size=len(one)), near)
    share, imbalance = cut(holon, random.permutation(agents)[np.c_[one, other]], agents, 3)
    assert share < 1.1 * 0.1 * 2 / 3 and imbalance < 1.05


def test_ranges_of_ids_stay_where_nothing_beats_them(holon):
    ids = np.arange(6000)
    share, imbalance = cut(holon, np.c_[ids, (ids + 1) % 6000], 6000, 3)
    assert share == 3 / 6000 and imbalance < 1.001


@pytest.mark.parametrize("agents", [20000, pytest.param(10**6, marks=pytest.mark.slow)])
def test_a_star_is_shared_out_evenly(holon, agents):
    leaves = np.arange(1, agents)
    assert cut(holon, np.c_[0 * leaves, leaves], agents, 4)[1] < 1.05


def test_hubs_do_not_unbalance_a_scale_free_graph(holon):
    random, ends = np.random.default_rng(2), [0, 1]
    for agent in range(2, 10000):
        for drawn in random.integers(len(ends), size=2):
            ends += [agent, ends[drawn]]
    share, imbalance = cut(holon, np.reshape(ends, (-1, 2)), 10000, 4)
    assert share < 0.4 and imbalance < 1.05  # a random cut has 0.75


GROWING = """
time: {steps: 12}
types: {cell: {state: {grows: false}, rules: [{when: grows and step < 11, do: divide()}]}}
start: [{add: {cell: 30}, set: {grows: id <= 2}}]
engine: {rebalance_every: 4}
"""


def test_births_on_one_rank_are_shared_out_again(holon):
    run = holon.run(GROWING, ranks=3, env=CHECKED)
    assert run.summary["agents"] == 28 + 2**11 and np.bincount(ranks_by_id(run)).max() < 1.1 * 2076 / 3


def test_the_report_needs_no_places(holon):
    run = holon.run(BARE, ranks=2)
    done = holon.call("report", run.folder)
    assert done.returncode == 0, done.stderr
    assert "between ranks" in (run.folder / "report.html").read_text()


TOWNS = """
parameters: {agents: 1}
time: {steps: 1}
types:
  person:
    state: {home: 0, office: 0, land: 1, met: 0}
    rules:
      - do: met = count(person with same home) + count(person with same office) + count(person with same land)
start:
  - add: {person: agents}
    set:
      home: ceil(id / 4)
      office: 100000 * (floor(home / agents * 80) % 2) + floor(uniform(0, agents / 40))
output: {checkpoint_every: 0}
"""


@pytest.mark.parametrize("agents", [8000, pytest.param(800000, marks=pytest.mark.slow)])
def test_towns_are_kept_whole_although_their_ids_alternate_and_all_share_one_group(holon, agents):
    run = holon.run(TOWNS, ranks=2, agents=agents)
    owner, town = ranks_by_id(run), run.agents()["office"] >= 100000
    assert not 0.03 < np.mean(owner == town) < 0.97
    assert 0.48 < owner.mean() < 0.52
