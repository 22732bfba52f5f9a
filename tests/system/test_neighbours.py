"""Neighbour queries against brute force."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

MODEL = """
parameters: {{reach: {reach}}}
space: {{size: {size}, origin: {origin}, periodic: {periodic}}}
time: {{steps: 1}}
contacts: false
behaviours:
  look:
    let:
      closest: nearest(agent within reach)
      someone: any_one(red within reach where other.weight > weight)
    do:
      - all = count(agent within reach)
      - reds = count(red within reach / 2)
      - heavier = count(red or blue within reach where other.weight > weight)
      - total = sum(other.weight * weight over blue within reach)
      - pull = mean(other.offset over agent within reach)
      - least = min(other.distance over red within reach)
      - most = max(other.weight over agent within reach where other.type != type)
      - shade = mean(other.tint over agent within reach)
      - above = count(agent within reach where other.weight > mean(other.weight over agent within reach))
      - nearest_id = closest.id
      - nearest_weight = closest.weight
      - chosen = someone.id
      - contacts = count(agent touching)
      - overlap = sum(radius + other.radius - other.distance over blue touching)
      - hit = touching(red where other.weight > 0.5)
      - company = any(blue within reach)
types:
  blue:
    state: &answers
      {{weight: 0, all: 0, reds: 0, heavier: 0, total: 0, pull: {origin}, least: 0, most: 0, shade: 0,
       above: 0, nearest_id: 0, nearest_weight: 0, chosen: 0, contacts: 0, overlap: 0, hit: no, company: no}}
    rules: look
  red: {{state: {{<<: *answers, tint: weight}}, rules: look}}
start: {{file: start.csv, set: {{mass: 0, tint: id}}}}
"""

# Size, periodic axes, reach, agents, clusters, ranks.
CASES = {
    "flat and periodic": ([40, 25], [True, True], 3, 500, 0, 4),
    "flat and walled": ([40, 25], [False, False], 3, 500, 0, 3),
    "solid and periodic": ([12, 14, 16], [True] * 3, 2.5, 600, 0, 7),
    "a channel": ([40, 6, 5], [True, False, False], 2.5, 500, 0, 2),
    "no multiple of the reach": ([105, 105], [True, True], 10, 500, 0, 4),
    "reach of half the box": ([10, 10], [True, True], 5, 200, 0, 3),
    "reach beyond the box": ([8, 9, 10], [True] * 3, 12, 300, 0, 2),
    "a thin periodic slab": ([30, 30, 1.5], [True] * 3, 2, 500, 0, 3),
    "clustered": ([300, 300, 300], [True, True, False], 2, 700, 3, 5),
    "sparse": ([200, 200], [False, True], 6, 60, 0, 4),
    "micrometres": ([4e-5, 3e-5], [True, False], 3e-6, 400, 0, 2),
}


def offsets(position, size, periodic):
    """From each point to each other, the shortest way."""
    offset = position[None] - position[:, None]
    return offset - np.round(offset / size) * size * periodic


def mean_where(mask, values):
    return (mask * values).sum(1) / np.maximum(mask.sum(1), 1)


def scatter(random, size, periodic, reach, count, clusters):
    """Points and radii, with no pair so near to a cut-off that rounding could decide."""
    points = random.uniform(0, size, (count, len(size)))
    if clusters:
        # One cluster lies across the periodic corner.
        centres = np.vstack([points[: clusters - 1], np.where(periodic, 0, size / 2)])
        points = (
            centres[random.integers(clusters, size=count)] + random.normal(0, reach, points.shape)
        ) % size
    radius = reach * random.choice([0, 0.05, 0.2, 0.7], count, p=[0.1, 0.5, 0.35, 0.05])
    radius = radius.astype(np.float32).astype(float)
    offset = offsets(points, size, periodic)
    distance = np.linalg.norm(offset, axis=2) + np.diag(np.full(count, np.inf))
    doubtful = np.zeros(count, bool)
    for cut_off in (reach, reach / 2, radius + radius[:, None]):
        doubtful |= (abs(distance - cut_off) < 1e-5 * reach).any(1)
    doubtful |= (abs(abs(offset) / size - 0.5) < 1e-7).any((1, 2))
    return points[~doubtful], radius[~doubtful]


@pytest.mark.parametrize("case", CASES)
def test_queries_match_brute_force(holon, case):
    size, periodic, reach, count, clusters, ranks = CASES[case]
    random = np.random.default_rng(list(CASES).index(case))
    origin = [-length / 4 for length in size]
    points, radius = scatter(random, np.array(size), periodic, reach, count, clusters)
    weight, red = random.uniform(size=len(points)), random.uniform(size=len(points)) < 0.4
    rows = [["type", "radius", "weight", *"xyz"[: len(size)]]]
    rows += zip(np.where(red, "red", "blue"), radius, weight, *(points + origin).T, strict=True)
    holon.write("start.csv", "\n".join(",".join(map(str, row)) for row in rows))
    model = MODEL.format(size=size, origin=origin, periodic=periodic, reach=reach)
    run = holon.run(model, ranks=ranks)
    assert run.checksum == holon.run(model).checksum

    agents, ids = run.agents(), np.arange(1, len(points) + 1)
    offset = offsets(points, np.array(size), periodic)
    distance = np.linalg.norm(offset, axis=2) + np.diag(np.full(len(points), 1e9))
    near, heavier, overlap = distance < reach, weight > weight[:, None], radius + radius[:, None] - distance
    assert near.any() and (overlap > 0).any()
    exact = {
        "all": near.sum(1),
        "reds": (red & (distance < reach / 2)).sum(1),
        "heavier": (near & heavier).sum(1),
        "most": np.where(near & (red != red[:, None]), weight, -np.inf).max(1),
        "above": (near & (weight > mean_where(near, weight)[:, None])).sum(1),
        "nearest_id": ids[distance.argmin(1)] * near.any(1),
        "nearest_weight": weight[distance.argmin(1)] * near.any(1),
        "contacts": (overlap > 0).sum(1),
        "hit": ((overlap > 0) & red & (weight > 0.5)).any(1),
        "company": (near & ~red).any(1),
    }
    for name, expected in exact.items():
        assert_array_equal(agents[name], expected, err_msg=name)
    assert_allclose(agents["total"], (near & ~red) @ weight * weight, rtol=1e-12)
    assert_allclose(agents["shade"], mean_where(near & red, ids), rtol=1e-12)
    lengths = {
        "pull": np.transpose([mean_where(near, along) for along in np.moveaxis(offset, 2, 0)]),
        "least": np.where(near & red, distance, np.inf).min(1),
        "overlap": (np.maximum(overlap, 0) * ~red).sum(1),
    }
    for name, expected in lengths.items():
        assert_allclose(agents[name], expected, atol=1e-8 * max(size), err_msg=name)
    eligible = near & red & heavier
    assert_array_equal((eligible & (agents["chosen"][:, None] == ids)).any(1), eligible.any(1))
    assert_array_equal(agents["chosen"] > 0, eligible.any(1))


def test_any_one_is_fair_and_nearest_breaks_ties_by_id(holon):
    agents = holon.run(
        """
        space: {size: [64, 64], periodic: true}
        time: {steps: 1}
        types:
          cell:
            state: {way: [0, 0], first: 0, lowest: 0}
            rules:
              - do: way = any_one(cell within 1.2).offset
              - do: first = nearest(cell within 2).id; lowest = min(other.id over cell within 1.2)
        start: {lattice: 1}
        """
    ).agents()
    _, counts = np.unique(agents["way"], axis=0, return_counts=True)
    assert_allclose(counts, [1024] * 4, atol=110)
    assert_array_equal(agents["first"], agents["lowest"])


def test_queries_keep_up_with_agents_that_move_grow_and_jump(holon):
    model = """
        space: {size: [30, 30], periodic: true}
        time: {steps: 30}
        contacts: false
        types:
          cell:
            radius: 0.1
            state: {seen: 0, touched: 0, luck: 0}
            rules:
              - do: [random_walk(0.04), radius *= 1.06, luck = uniform(0, 1)]
              - {every: 10, when: chance(0.1), do: position = random_point()}
              - do: [seen = sum(other.luck over cell within 2), touched = count(cell touching)]
        start: {add: {cell: 200}}
        output: {snapshot_every: 1}
        """
    run = holon.run(model, ranks=3)
    assert run.checksum == holon.run(model).checksum
    for step in range(30):
        before, after = run.agents(step), run.agents(step + 1)
        distance = np.linalg.norm(offsets(before["position"], 30, True), axis=2) + 99 * np.eye(200)
        assert_allclose(after["seen"], (distance < 2) @ before["luck"], rtol=1e-12)
        assert_array_equal(after["touched"], (distance < 0.2 * 1.06**step).sum(1))


def test_a_few_seekers_find_all_their_neighbours_among_many(holon):
    model = """
        space: {size: [60, 50], periodic: [true, false]}
        time: {steps: 1}
        contacts: false
        behaviours: {look: {do: seen = count(grain within 1.5)}}
        types:
          ant: {state: {seen: 0}, rules: look}
          bee: {state: {seen: 0}, rules: look}
          grain: {}
        start: {add: {ant: 100, bee: 100, grain: 6000}}
        """
    agents = holon.run(model, ranks=2).agents()
    offset = agents["position"][200:] - agents["position"][:200, None]
    offset[..., 0] -= np.round(offset[..., 0] / 60) * 60
    assert_array_equal(agents["seen"][:200], (np.linalg.norm(offset, axis=2) < 1.5).sum(1))


def test_cluster_measures_match_a_flood_fill(holon):
    model = """
        space: {size: [30, 30], periodic: true}
        time: {steps: 0}
        regions: {wound: {circle: {at: [15, 15], radius: 3}}}
        types: {cell: {radius: 0.5}, dust: {radius: 0.5}}
        start: {add: {cell: 700, dust: 300}}
        measures:
          size: mean(cluster_size() over cell)
          clot: count(cell where attached_to(wound))
        """
    run = holon.run(model, ranks=4)
    position = run.agents()["position"][:700]
    linked = np.linalg.norm(offsets(position, 30, True), axis=2) < 1
    label = np.arange(700)
    while ((lowest := np.where(linked, label, 700).min(1)) != label).any():
        label = lowest
    touches = np.linalg.norm(position - 15, axis=1) < 3 + 0.5 * (1 + 1 / 256)
    expected = {"size": np.bincount(label)[label].mean(), "clot": np.isin(label, label[touches]).sum()}
    assert run.measures == holon.run(model).measures == pytest.approx(expected)


def test_circles_matches_a_direct_computation(holon):
    count, side, radius, steps = 512, 8, 2, 5
    random = np.random.default_rng(1)
    position = random.uniform(0, side, (count, 3))
    position[1] = position[0]
    rows = [f"{3 * i + 1},{','.join(map(str, position[i]))}" for i in random.permutation(count)]
    start = holon.write("points.csv", "\n".join(["id,x,y,z", *rows]))
    runs = [
        holon.run("circles", "--steps", steps, ranks=ranks, start=start.name, side=side, radius=radius)
        for ranks in (1, 3)
    ]
    assert runs[0].checksum == runs[1].checksum
    for _ in range(steps):
        offset = offsets(position, side, True)
        distance = np.linalg.norm(offset, axis=2)
        near = (distance > 0) & (distance < radius)
        pull = 0.05 * np.sin(-2 * np.pi * distance / radius) / np.where(near, distance, 1)
        position += np.transpose([mean_where(near, pull * along) for along in np.moveaxis(offset, 2, 0)])
    difference = runs[1].agents()["position"] - position
    assert abs(difference - side * np.round(difference / side)).max() < 1e-6


def test_queries_keep_up_with_agents_that_creep(holon):
    """So slowly that searches keep their candidates from step to step."""
    model = """
        space: {size: [12, 12], periodic: [true, false]}
        time: {steps: 90}
        contacts: false
        types:
          cell:
            state: {seen: 0, way: 0.002 * random_direction()}
            rules:
              - do: move(way); seen = sum(other.id over cell within 1.5)
              - {at: 50, when: id == 7, do: position = random_point()}
              - {at: 70, when: id == 9, do: remove()}
        start: {add: {cell: 300}}
        output: {snapshot_every: 1}
        """
    run = holon.run(model)
    assert run.checksum == holon.run(model, ranks=3).checksum
    for step in range(0, 90, 2):
        before, after = run.agents(step), run.agents(step + 1)
        distance = np.linalg.norm(offsets(before["position"], 12, [True, False]), axis=2)
        np.fill_diagonal(distance, 99)
        distance = distance[np.isin(before["id"], after["id"])]
        is_clear = abs(distance - 1.5).min(1) > 1e-5
        assert_array_equal(after["seen"][is_clear], ((distance < 1.5) @ before["id"])[is_clear])
