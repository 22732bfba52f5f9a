"""The ends of vessels, in meshes whose true ends are known from how they are made."""

import itertools
import re

import numpy as np
import pytest
from conftest import ROOT

MODEL = """
    regions: {{{regions}}}
    space: {space}
    time: {{steps: 1}}
    types: {{dot: {{radius: 0.01}}}}
    start: [{{add: {{dot: 1}}}}]
    measures: {{{measures}}}
"""
PIPE = "lumen: {cylinder: {from: [0, 0, 0], to: [9, 0, 0], radius: 2}}"
TILT = np.linalg.qr([[3.0, 1, 2], [-1, 4, 1], [0.5, -2, 3]])[0]


def model(regions, measures, space="{fit: lumen}"):
    return MODEL.format(regions=regions, measures=measures, space=space)


def write_stl(holon, triangles):
    records = np.zeros(len(triangles), [("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("spare", "<u2")])
    records["corners"] = triangles
    (holon.folder / "lumen.stl").write_bytes(
        bytes(80) + np.uint32(len(records)).tobytes() + records.tobytes()
    )
    return "lumen: {mesh: lumen.stl}"


def revolved(profile, sides=24):
    """The surface through these (x, radius), about the x axis."""
    turns = 2 * np.pi * np.arange(sides) / sides
    rings = np.array([np.c_[np.full(sides, x), r * np.cos(turns), r * np.sin(turns)] for x, r in profile])
    a, b = rings[:-1], rings[1:]
    c, d = np.roll(a, 1, 1), np.roll(b, 1, 1)
    return np.concatenate([np.stack([a, b, d], 2), np.stack([a, d, c], 2)]).reshape(-1, 3, 3)


def contour(capsules, spacing=0.7):
    """The surface of a union of capsules (from, to, radius), by marching tetrahedra."""
    axes = [np.arange(low, high, spacing) for low, high in ((-4.03, 32), (-13.01, 17), (-6.02, 6))]
    points = np.stack(np.meshgrid(*axes, indexing="ij"), -1)
    level = np.full(points.shape[:3], np.inf)
    for start, end, radius in capsules:
        way = np.subtract(end, start)
        share = np.clip((points - start) @ way / max(way @ way, 1e-9), 0, 1)
        level = np.minimum(level, np.linalg.norm(points - start - share[..., None] * way, axis=-1) - radius)
    numbers = np.arange(level.size).reshape(level.shape)
    strides = np.array(numbers.strides) // numbers.itemsize
    points, level, found = points.reshape(-1, 3), level.ravel(), []
    for order in itertools.permutations(strides):
        corners = numbers[:-1, :-1, :-1].reshape(-1, 1) + np.cumsum([0, *order])
        corners = np.take_along_axis(corners, np.argsort(level[corners]), 1)
        for count, edges in (1, "010203"), (2, "020313021312"), (3, "031323"):
            cut = corners[np.sum(level[corners] < 0, 1) == count]
            a, b = (cut[:, [int(digit) for digit in edges[side::2]]] for side in (0, 1))
            share = (level[a] / (level[a] - level[b]))[..., None]
            found.append((points[a] + share * (points[b] - points[a])).reshape(-1, 3, 3))
    return np.concatenate(found)


def listed(holon, regions, space="{fit: lumen}"):
    """The area and the centre of each end, as `holon check` has them."""
    done = holon.call("check", holon.model(model(regions, "n: end_count(lumen)", space)))
    assert done.returncode == 0, done.stderr
    rows = re.findall(r"end \d+: \w+ (\S+) at \((.*)\)", done.stdout)
    return np.array([[area, *centre.split(",")] for area, centre in rows], dtype=float)


def polygon_area(radius, sides=24):
    return sides / 2 * radius**2 * np.sin(2 * np.pi / sides)


@pytest.mark.parametrize("closed", [(), (0,), (0, 1)])
@pytest.mark.parametrize("length", [5, 40])
def test_the_ends_of_a_funnel_are_its_holes_or_its_flat_faces(holon, closed, length):
    profile = [(0, 0)] * (0 in closed) + [(0, 2), (length, 2.5)] + [(length, 0)] * (1 in closed)
    ends = listed(holon, write_stl(holon, revolved(profile) @ TILT))
    expected = [[polygon_area(2.5), *length * TILT[0]], [polygon_area(2), 0, 0, 0]]
    np.testing.assert_allclose(ends, expected, rtol=1e-3, atol=1e-3)


def test_a_facet_that_is_missing_from_the_wall_is_no_end(holon):
    triangles = revolved([(x, 2) for x in range(12)])
    assert len(listed(holon, write_stl(holon, np.delete(triangles, 130, 0)))) == 2


def test_a_flat_duct_has_two_ends(holon):
    square = revolved([(0, 0), (0, 1), (20, 1), (20, 0)], 4) @ [[1, 0, 0], [0, 2, 0.5], [0, -2, 0.5]]
    np.testing.assert_allclose(
        listed(holon, write_stl(holon, square)), [[4, 0, 0, 0], [4, 20, 0, 0]], atol=1e-6
    )


def test_rounded_tips_are_ends_but_a_sac_a_stub_and_a_fork_are_not(holon):
    tubes = [((16, 0, 0), (0, 0, 0), 2.6), ((16, 0, 0), (29, 5, 0), 2), ((16, 0, 0), (29, -5, 0), 1.6)]
    sac, stub = ((11, 6, 0), (11, 6, 0), 5), ((9, 0, 0), (9, -3, 0), 1.3)
    ends = listed(holon, write_stl(holon, contour([*tubes, sac, stub]) @ TILT))
    assert len(ends) == 3
    for end, (start, stop, radius) in zip(ends, tubes, strict=True):
        way = np.subtract(stop, start)
        assert end[0] == pytest.approx(np.pi * radius**2, rel=0.1)
        assert np.linalg.norm(end[1:] - (stop + radius * way / np.linalg.norm(way)) @ TILT) < 0.2 * radius


@pytest.mark.parametrize("mesh", ["meshes/artery.stl", "flows/stenosis.stl"])
def test_the_examples_meshes_have_two_ends(holon, mesh):
    assert len(listed(holon, f"lumen: {{mesh: {ROOT / 'examples' / mesh}}}")) == 2


def test_joints_of_cylinders_are_no_ends(holon):
    regions = """lumen: {difference: [{union: [
        {cylinder: {from: [0, 0], to: [9, 0], radius: 2}}, {cylinder: {from: [9, 0], to: [15, 5], radius: 1}},
        {cylinder: {from: [9, 0], to: [9, -7], radius: 1.5}}]},
        {cylinder: {from: [4, 1], to: [5, 1], radius: 0.2}}]}"""
    np.testing.assert_allclose(
        listed(holon, regions, "{size: [20, 20]}"), [[4, 0, 0], [3, 9, -7], [2, 15, 5]], atol=1e-9
    )


def test_ends_are_chosen_and_described(holon):
    regions = write_stl(holon, revolved([(0, 2), (9, 3)]) @ TILT)
    regions += ", all: {ends: lumen}, wide: {ends: lumen, number: 1}, rest: {ends: lumen, except: wide}"
    regions += ", both: {ends: lumen, number: [2, 1]}, first: {ends: lumen, nearest: [0, 0, 1]}"
    places = {"narrow": [0, 2, 0], "broad": [9, 0, -3], "within": [0.5, 0, 0]}
    measures = {
        f"{region}_{name}": f"inside({region}, {(place @ TILT).tolist()})"
        for region in ("all", "wide", "rest", "both", "first")
        for name, place in places.items()
    }
    others = {
        "area": "end_area(lumen, [0, 0, 0])",
        "far": "length(end_centre(lumen, 1))",
        "out": f"dot(end_normal(lumen, 2), {TILT[0].tolist()})",
    }
    text = ", ".join(f'{name}: "count({value})"' for name, value in measures.items())
    text += "".join(f', {name}: "{value}"' for name, value in others.items())
    found = holon.run(model(regions, text)).measures
    assert [found[name] for name in measures] == [1, 1, 0, 0, 1, 0, 1, 0, 0, 1, 1, 0, 1, 0, 0]
    assert [found[name] for name in others] == pytest.approx([polygon_area(2), 9, -1], rel=1e-5)


@pytest.mark.parametrize(
    ("region", "measure", "message"),
    [
        ("{ends: lumen, number: 3}", 1, "there is no end 3, as this region has 2"),
        ("{ends: lumen, number: 1, nearest: [0, 0, 0]}", 1, "not by both"),
        ("{ends: lumen, except: {ends: lumen}}", 1, "none of this region's 2 ends is left"),
        ("{ends: {sphere: {at: [0, 0, 0], radius: 1}}}", 1, "this region has no ends"),
        ("{ends: lumen}", '"end_area(lumen, 0)"', "there is no end 0"),
        ("{ends: lumen}", '"end_area(lumen, step)"', "an end is chosen before the run"),
    ],
)
def test_an_end_that_is_not_there_is_refused(holon, region, measure, message):
    assert message in holon.refusal(model(f"{PIPE}, part: {region}", f"m: {measure}"))
