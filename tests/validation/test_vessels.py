"""Flow, tracers and the vessel example in scanned and published meshes, which $HOLON_DATA/vessels holds."""

import gzip
import os
import re
from pathlib import Path

import numpy as np
import pytest
from scipy.sparse import coo_matrix
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

VESSELS = Path(os.environ["HOLON_DATA"]) / "vessels"
# From the widest end on: an axis, and the way along it in which the vessel ends there.
ENDS = {
    "aorta3d.stl": [(1, 1), (1, -1), (1, -1)],
    "aorta-surface.stl": [(1, 1), (1, -1), (1, -1)],
    "aneurysm.stl.gz": [(2, -1), (2, 1), (2, -1)],
    "aneurysm-coarse.stl": [(2, -1), (2, 1), (2, -1)],
}
every_mesh = pytest.mark.parametrize("name", ENDS)

# At a Reynolds number of 10. The lumen's volume enters once in a unit of time.
TRACERS = """
    parameters:
      mesh: none.stl
      agents: 40000
      bore: sqrt(end_area(lumen, 1) / pi)
      neck: sqrt(end_area(lumen, 3) / pi)
    space: {fit: lumen}
    time: {step: 0.002, steps: 1000}
    contacts: false
    regions: {lumen: {mesh: mesh}}
    walls: [{inside: lumen}]
    fluid:
      viscosity: volume(lumen) / (5 * pi * bore)
      spacing: neck / 6
      openings:
        inlet: {in: {ends: lumen, number: 1}, flow_rate: volume(lumen)}
        second: {in: {ends: lumen, number: 2}, pressure: 0}
        third: {in: {ends: lumen, number: 3}, pressure: 0}
    types: {tracer: {radius: neck / 1000, state: {is_original: true}}}
    start: [{add: {tracer: agents}}]
    sources: [{through: inlet, concentration: {tracer: agents / volume(lumen)}, set: {is_original: false}}]
    measures:
      entering: inlet.inflow
      by_second: -second.inflow
      by_third: -third.inflow
      original: count(is_original)
      skin: count(distance_to(lumen) > -0.03 * neck)
      lining: count(distance_to(lumen) > -0.2 * neck)
    output: {series_every: 1000, snapshot_every: 1000}
"""


def triangles(path):
    data = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
    if b"endfacet" in data:
        return np.array(re.findall(rb"vertex\s+(\S+)\s+(\S+)\s+(\S+)", data), dtype=float).reshape(-1, 3, 3)
    record = np.dtype([("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("spare", "<u2")])
    return np.frombuffer(data, record, offset=84)["corners"].astype(float)


def closed(corners):
    """Adds a fan over each open end."""
    points, faces = np.unique(corners.reshape(-1, 3), axis=0, return_inverse=True)
    faces = faces.reshape(-1, 3)
    edges, uses = np.unique(
        np.sort(np.stack([faces, np.roll(faces, 1, 1)], 2).reshape(-1, 2)), axis=0, return_counts=True
    )
    rim = edges[uses == 1]
    _, loop = connected_components(coo_matrix((np.ones(len(rim)), rim.T), (len(points),) * 2), directed=False)
    fans = [[points[a], points[b], points[loop == loop[a]].mean(axis=0)] for a, b in rim]
    return np.concatenate([corners, np.reshape(fans, (-1, 3, 3))])


def crossings(corners, points, axis):
    """How often a ray from each point along an axis meets the surface."""
    u, v = (axis + 1) % 3, (axis + 2) % 3
    low, high = corners.min(axis=1), corners.max(axis=1)
    counts = np.zeros(len(points), dtype=int)
    order = np.argsort(points[:, u])
    firsts, lasts = (np.searchsorted(points[order, u], ends[:, u]) for ends in (low, high))
    for face, first, last in zip(corners, firsts, lasts, strict=True):
        rows = order[first:last]
        d = face[:, None] - points[rows]
        areas = np.roll(d[..., u], -1, 0) * np.roll(d[..., v], 1, 0) - np.roll(d[..., v], -1, 0) * np.roll(
            d[..., u], 1, 0
        )
        within = np.all(areas > 0, axis=0) | np.all(areas < 0, axis=0)
        counts[rows] += within & ((areas * d[..., axis]).sum(axis=0) * areas.sum(axis=0) > 0)
    return counts


def count_outside(mesh, points):
    """A ray may graze an edge, so a point is outside if two of three rays say so."""
    corners = closed(triangles(mesh))
    return np.count_nonzero(sum(crossings(corners, points, axis) % 2 for axis in range(3)) < 2)


@every_mesh
def test_the_ends_are_the_inlet_and_the_two_outlets(holon, name):
    done = holon.call("check", holon.model("vessel"), "--set", f"mesh={VESSELS / name}")
    ends = np.array(
        [at.split(",") for at in re.findall(r"end \d+: area \S+ at \((.*)\)", done.stdout)], float
    )
    points = triangles(VESSELS / name).reshape(-1, 3)
    assert len(ends) == 3, done.stdout + done.stderr
    for end, (axis, side) in zip(ends, ENDS[name], strict=True):
        nearby = points[np.linalg.norm(points - end, axis=1) < 0.2 * np.ptp(points, axis=0).max()]
        assert (side * (nearby[:, axis] - end[axis])).max() < 0.05 * np.ptp(points, axis=0).max()


@every_mesh
def test_the_flow_adds_up_and_tracers_stay_evenly_spread(holon, name):
    run = holon.run(TRACERS, ranks=2, mesh=VESSELS / name)
    inflow, *outflows = (run.measures[opening] for opening in ("entering", "by_second", "by_third"))
    assert sum(outflows) == pytest.approx(inflow, rel=0.005) and min(outflows) > 0.1 * inflow
    assert run.measures["original"] < 0.3 * run.summary["agents"]
    assert run.summary["agents"] == pytest.approx(run.series["agents"][0], rel=0.03)
    before, after = (run.agents(step)["position"] for step in (0, None))
    zones = KDTree(before[:40])
    counts = [np.bincount(zones.query(points)[1], minlength=40) for points in (before, after)]
    for layer in ("skin", "lining"):
        counts = np.c_[counts, run.series[layer][[0, -1]]]
    expected, found = counts
    assert np.all(abs(found - expected) < 0.05 * expected + 4 * np.sqrt(2 * expected)), found / expected


@every_mesh
def test_a_small_clot_slows_the_flow_and_nothing_leaks(holon, name):
    run = holon.run("vessel", ranks=2, mesh=VESSELS / name, agents=20000)
    assert run.series["agents"][0] == 20000
    assert 100 < run.measures["clot"] < 0.2 * run.summary["agents"]
    assert 0 < run.measures["flow_rate"] < run.series["flow_rate"][0]
    assert not np.any(run.series["leaked"])
    assert count_outside(VESSELS / name, run.agents()["position"]) == 0
