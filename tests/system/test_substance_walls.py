"""Substances among walls, channels and pores that are finer than their grid."""

import itertools
import json

import numpy as np
import pytest
from test_checkpoints import resume_kept
from test_vessel_ends import revolved, write_stl


def sphere(at, radius):
    return {"sphere": {"at": at, "radius": radius}}


def box(low, high):
    return {"box": {"from": low, "to": high}}


def tube(start, end, radius):
    return {"cylinder": {"from": start, "to": end, "radius": radius}}


def shell(at, inner, outer):
    return {"difference": [sphere(at, outer), sphere(at, inner)]}


def slab(low, high):
    return box([low, -9], [high, 99])


FLAT, DEEP, MIDDLE = [80, 70], [50, 40, 40], [24, 21, 19.5]
# The space, the wall, a region that fills one side of it, and that side's volume.
BARRIERS = {
    "between two faces": (FLAT, {"outside": slab(33, 33.5)}, slab(-9, 33), 33 * 70),
    "across a face": (FLAT, {"outside": slab(39.9, 40.2)}, slab(-9, 39.9), 39.9 * 70),
    "tilted through corners": (
        FLAT,
        {"outside": tube([-10, -10], [90, 90], 0.01)},
        {"polygon": [[-1, -1], [-1, 81], [81, 81]]},
        (70 - 0.01 * np.sqrt(2)) ** 2 / 2,
    ),
    "ring": (FLAT, {"outside": shell([41, 33], 23, 23.1)}, sphere([41, 33], 23), np.pi * 23**2),
    "ring in a cell": (FLAT, {"outside": shell([44, 35], 2, 2.1)}, sphere([44, 35], 2), np.pi * 4),
    "sheet on faces": (
        FLAT,
        {"inside": box([20, 20], [50, 60]), "except": slab(51, 99)},
        box([20, 20], [50, 60]),
        1200,
    ),
    "shell": (DEEP, {"outside": shell(MIDDLE, 15, 15.1)}, sphere(MIDDLE, 15), 4 / 3 * np.pi * 15**3),
    "mesh": (
        DEEP,
        {"inside": "side", "except": box([40, -1, -1], [51, 41, 41])},
        {"mesh": "lumen.stl"},
        12 * np.sin(np.pi / 12) * 26 * (8**2 + 8 * 14 + 14**2) / 3,
    ),
}


@pytest.mark.parametrize("barrier", BARRIERS)
def test_a_thin_wall_leaks_nothing_and_amounts_follow_the_open_volume(holon, barrier):
    size, wall, side, volume = BARRIERS[barrier]
    write_stl(holon, revolved([(11, 8), (37, 14)]) + np.array([0, 21, 19]))
    run = holon.run(
        f"""
space: {{size: {size}}}
time: {{step: 1, steps: 3}}
contacts: false
regions: {{side: {side}}}
walls: [{wall}]
substances:
  begun: {{diffusion: 1e5, spacing: 10, start: [{{in: side, value: 1}}]}}
  held: {{diffusion: 1e5, spacing: 10, fixed: [{{in: side, value: 1}}]}}
  given: {{diffusion: 30, spacing: 10}}
types:
  probe:
    radius: 0
    state: {{enclosed: false, one: 0, trace: 0}}
    rules:
      - {{when: inside(side), do: "secrete(given, 1)"}}
      - do: [enclosed = inside(side), one = begun * held]
      - do: trace = begun + held + given + length(gradient(given))
start: [{{add: {{probe: 4000}}}}, {{add: {{probe: 50}}, in: side}}]
measures: {{room: amount(begun), secreted: amount(given)}}
"""
    )
    agents = run.agents()
    within = agents["enclosed"].astype(bool)
    assert np.all(agents["trace"][~within] == 0) and np.count_nonzero(~within) > 500
    np.testing.assert_allclose(agents["one"][within], 1, rtol=1e-12)
    assert run.measures["room"] == pytest.approx(volume, rel=0.03 if barrier == "ring in a cell" else 0.01)
    assert run.measures["secreted"] == pytest.approx(3 * within.sum(), rel=1e-12)


def pore_resistance(dimensions, width, thickness):
    """Of a box of 100 by 50 (by 50) that a wall with one central pore divides: by conformal mapping for a
    slit, and Maxwell's access resistance with Roess's correction for a round hole."""
    if dimensions == 2:
        access = -2 / np.pi * np.log(np.sin(np.pi * width / 100)) + (0.19 if thickness else 0)
        return (100 - thickness) / 50 + thickness / width + access
    access = (1.04 if thickness else 1) / width * (1 - 1.41 * width / 56.4)
    return (100 - thickness) / 2500 + 4 * thickness / (np.pi * width**2) + access


@pytest.mark.parametrize(
    "dimensions, x, width, thickness",
    [(2, 53, 1, 0), (2, 50, 0.2, 0), (2, 49, 0.5, 3), (2, 53, 1, 1), (3, 53, 2, 0), (3, 52, 1, 6)],
)
def test_a_pore_within_a_cell_has_its_resistance(holon, dimensions, x, width, thickness):
    size, across = [100, 50, 50][:dimensions], [24, 26][: dimensions - 1]
    pore = tube([x - 1, *across], [x + thickness + 1, *across], width / 2)
    low, high = [-9] * (dimensions - 1), [99] * (dimensions - 1)
    if thickness:
        wall = {"outside": {"difference": [box([x, *low], [x + thickness, *high]), pore]}}
    else:
        wall = {"inside": box([-9, *low], [x, *high]), "except": pore}
    slope = holon.run(
        f"""
space: {{size: {size}}}
time: {{step: 1, steps: 1}}
walls: [{wall}]
substances: {{c: {{diffusion: 1e9, spacing: 10, boundary: {{x_min: 1, x_max: 0}}}}}}
types: {{probe: {{radius: 0}}}}
start: [{{add: {{probe: 20}}, in: {box([6, 0, 0][:dimensions], [9, *size[1:]])}}}]
measures: {{slope: -mean(gradient(c).x)}}
"""
    ).measures["slope"]
    assert slope * np.prod(size[1:]) == pytest.approx(
        1 / pore_resistance(dimensions, width, thickness), rel=0.15
    )


@pytest.mark.parametrize(
    "end, radius", [([200, 47], 0.5), ([200, 180], 0.05), ([200, 24, 26], 1), ([200, 150, 170], 0.5)]
)
def test_a_slanted_channel_within_the_cells_conducts_as_it_should(holon, end, radius):
    start = np.array([0, 24, 26][: len(end)])
    way = end - start
    channel = tube((start - way / 5).tolist(), (end + way / 5).tolist(), radius)
    measures = holon.run(
        f"""
space: {{size: {[200] * len(end)}}}
time: {{step: 1, steps: 2}}
walls: [{{inside: {channel}}}]
substances: {{c: {{diffusion: 1e9, spacing: 10, boundary: {{x_max: 0}}}}}}
types: {{source: {{radius: 0, rules: [do: "secrete(c, 1e9)"]}}}}
start: [{{add: {{source: 1}}, set: {{position: {(start + way / 8).tolist()}}}}}]
measures: {{level: mean(c)}}
"""
    ).measures
    section = 2 * radius if len(end) == 2 else np.pi * radius**2
    assert measures["level"] == pytest.approx(7 / 8 * np.linalg.norm(way) / section, rel=0.04)


def test_a_narrow_channel_stays_open_round_its_bends(holon):
    corners = [[3, 4], [16, 4], [16, 7], [12, 7], [12, 33], [38, 36]]
    legs = [tube(a, b, 0.06) for a, b in itertools.pairwise(corners)] + [sphere(at, 0.061) for at in corners]
    measures = holon.run(
        f"""
space: {{size: [40, 40]}}
time: {{step: 1, steps: 3}}
contacts: false
regions: {{channel: {{union: {legs}}}}}
walls: [{{inside: channel}}]
substances: {{c: {{diffusion: 1e9, spacing: 10}}}}
types: {{cell: {{radius: 0, rules: [{{at: 1, when: position.x < 10, do: "secrete(c, 1)"}}]}}}}
start: [{{add: {{cell: 200}}, in: channel}}]
measures: {{least: min(c), most: max(c), sources: count(position.x < 10)}}
"""
    ).measures
    level = measures["sources"] / (0.12 * np.linalg.norm(np.diff(corners, axis=0), axis=1).sum())
    assert [measures["least"], measures["most"]] == pytest.approx([level, level], rel=0.02)


CHAMBERS = f"""
parameters: {{spread: 1}}
space: {{size: [190, 170], periodic: [true, false]}}
time: {{step: 1, steps: 12}}
contacts: false
regions: {{dish: {sphere([185, 80], 33)}, bowl: {sphere([90, 90], 40)}}}
walls:
  - {{outside: {shell([185, 80], 33, 33.5)}}}
  - {{inside: bowl, except: {tube([90, 90], [130, 130], 0.4)}}}
substances:
  c: {{diffusion: spread, spacing: 5, tolerance: 0.1, every: 2, boundary: {{y_min: 0}},
      start: [0, {{in: bowl, value: 1000}}]}}
  sealed: {{diffusion: spread, spacing: 10, tolerance: 0.1}}
types:
  cell:
    radius: 0.1
    rules:
      - do: [random_walk(2), "secrete(c, 1)", "absorb(c, 0.5 * c)"]
      - {{when: inside(dish), do: "secrete(sealed, 1e-9)"}}
      - {{when: not inside(dish), until: 6, do: "secrete(sealed, 1000)"}}
start: [{{add: {{cell: 600}}}}]
measures: {{least: min(c), enclosed: count(inside(dish)), kept: mean(sealed over cell where inside(dish)),
  total: amount(sealed)}}
"""


def test_each_chamber_keeps_its_own_amount_however_loose_the_tolerance(holon):
    run = holon.run(CHAMBERS, spread=1e9)
    measures, within = run.measures, run.measures["enclosed"]
    assert measures["kept"] == pytest.approx(12e-9 * within / (np.pi * 33**2), rel=0.01)
    assert measures["total"] == pytest.approx(12e-9 * within + 6000 * (600 - within), rel=1e-12)
    assert run.series["least"].min() >= 0


@pytest.mark.parametrize("spread", [3, 1e5])
def test_cut_cells_give_one_answer_on_any_ranks_and_across_a_restart(holon, spread):
    whole = holon.run(CHAMBERS, spread=spread)
    part = holon.run(CHAMBERS, "--steps", 5, "--checkpoint-every", 5, ranks=4, spread=spread)
    rest = holon.run(
        CHAMBERS,
        "--resume",
        "--steps",
        12,
        ranks=3,
        env={"HOLON_SIMD": "portable"},
        out=part.folder,
        spread=spread,
    )
    assert rest.checksum == whole.checksum


def test_a_checkpoint_with_whole_cells_resumes_with_its_levels_and_what_was_secreted(holon):
    _, run = resume_kept(holon, "3_substances", "--steps", 8)
    # The left has 32 of the width, and 10 agents that have secreted for 8 steps.
    assert run.measures == pytest.approx({"left": 2 + 80 / (32 * 40), "right": 5}, rel=1e-5)


def test_an_agent_may_not_secrete_inside_a_wall_that_an_edit_draws(holon):
    model = """
space: {size: [100, 40]}
time: {step: 1, steps: 4}
substances: {c: {diffusion: 1, spacing: 5, start: 0}}
types: {cell: {mass: 0, rules: [{do: "secrete(c, 1)"}]}}
start: [{add: {cell: 1}, set: {position: [50, 20]}}]
measures: {total: amount(c)}
"""
    edits = (
        "--edits",
        holon.write("edits.jsonl", json.dumps({"step": 1, "wall": {"outside": slab(20, 80)}}) + "\n"),
    )
    assert "inside a wall" in holon.refusal(model, *edits)
    assert holon.run(model.replace("start: 0", "through_walls: true"), *edits).measures[
        "total"
    ] == pytest.approx(4)
    assert "inside a wall" in holon.refusal(model.replace("mass: 0", "mass: 1"), *edits)
    moving = model.replace("mass: 0, rules: [", "rules: [{do: random_walk(0.1)}, ")
    assert "inside a wall" in holon.refusal(moving, *edits)


def test_edits_may_add_and_remove_walls(holon):
    edits = [
        {"step": 2, "wall": {"outside": slab(43, 44)}},
        {"step": 5, "wall": {"outside": slab(76, 77)}},
        {"step": 8, "remove_wall": 2},
        {"step": 10, "remove_wall": 1},
    ]
    model = """
space: {size: [100, 40]}
time: {step: 1, steps: 14}
substances: {c: {diffusion: 1e9, spacing: 10, start: 1}}
types: {cell: {mass: 0, rules: [{at: 4, when: position.x < 40, do: "secrete(c, 43 * 40)"}]}}
start: [{add: {cell: 1}, set: {position: [39, 20]}}, {add: {cell: 1}, set: {position: [46, 20]}}]
measures: {left: max(c), right: min(c)}
"""
    path = holon.write("edits.jsonl", "".join(json.dumps(edit) + "\n" for edit in edits))
    run = holon.run(model, "--edits", path, ranks=2)
    np.testing.assert_allclose(run.series["left"][4:10], 2, rtol=1e-5)
    np.testing.assert_allclose(run.series["right"][:10], 1, rtol=1e-9)
    assert run.measures == pytest.approx({"left": 1.43, "right": 1.43}, rel=0.02)
    assert holon.run(model, "--edits", path).checksum == run.checksum
