"""Brute-force geometry on floor plans, which shares nothing with holon's."""

import re

import h5py
import numpy as np
import pandas as pd


def rings_of(wkt):
    return [
        np.array([pair.split()[:2] for pair in ring.split(",")], float)
        for ring in re.findall(r"\(([^()]+)\)", wkt)
    ]


def edges_of(rings):
    return [edge for ring in rings for edge in zip(ring[:-1], ring[1:], strict=True)]


def side(a, b, points):
    return (b[..., 0] - a[..., 0]) * (points[..., 1] - a[..., 1]) - (b[..., 1] - a[..., 1]) * (
        points[..., 0] - a[..., 0]
    )


def crossings(starts, ends, rings):
    """How many edges each line crosses."""
    return sum(
        (side(a, b, starts) * side(a, b, ends) < 0) & (side(starts, ends, a) * side(starts, ends, b) < 0)
        for a, b in edges_of(rings)
    )


def read_frames(run):
    """A row for each agent in each frame, in order of id and frame."""
    tables = []
    for path in sorted((run.folder / "frames").glob("*.h5")):
        with h5py.File(path) as file:
            for name in sorted(name for name in file if name.startswith("step-")):
                agents = file[name]["agents"]
                columns = dict(zip("xyz", agents["position"][()].T, strict=False))
                tables.append(pd.DataFrame({"id": agents["id"][()], "frame": len(tables), **columns}))
    return pd.concat(tables, ignore_index=True).sort_values(["id", "frame"])


def assert_no_wall_is_crossed(table, rings):
    points, same = table[["x", "y"]].to_numpy(), np.diff(table.id) == 0
    starts, ends = points[:-1][same], points[1:][same]
    order = np.argsort(starts[:, 0])
    starts, ends, longest = starts[order], ends[order], np.abs(ends - starts).max()
    for a, b in edges_of(rings):
        near = slice(*np.searchsorted(starts[:, 0], [min(a[0], b[0]) - longest, max(a[0], b[0]) + longest]))
        crossed = crossings(starts[near], ends[near], [np.array([a, b])]) > 0
        assert not crossed.any(), starts[near][crossed]
