"""The vessel example in scanned and published meshes, which $HOLON_DATA/vessels holds."""

import gzip
import os
import re
from pathlib import Path

import numpy as np
import pytest
from scipy.sparse import coo_matrix
from scipy.sparse.csgraph import connected_components

VESSELS = Path(os.environ["HOLON_DATA"]) / "vessels"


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


@pytest.mark.parametrize(
    "name", ["aorta3d.stl", "aorta-surface.stl", "aneurysm.stl.gz", "aneurysm-coarse.stl"]
)
def test_a_clot_forms_and_is_abstracted_and_nothing_leaks(holon, name):
    run = holon.run("vessel", ranks=2, mesh=VESSELS / name, agents=20000)
    assert run.series["agents"][0] == 20000
    assert run.measures["clot"] > 100 and run.summary["subsumed"] > 100
    assert not np.any(run.series["leaked"])
    assert count_outside(VESSELS / name, run.agents()["position"]) == 0
