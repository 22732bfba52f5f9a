"""The HDF5 trajectories that PedPy reads: one floor, seen from above, at an even rate."""

import re
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path

import h5py
import numpy as np

from .._files import Array, Error
from .._floors import Floor, read_floors
from .._snapshot import Snapshot
from .h5md import PatientFile

ROW = np.dtype([("id", "<i8"), ("frame", "<i8"), ("x", "<f8"), ("y", "<f8")])
BRIDGE_WIDTH = 1e-3


def choose_floor(folder: Path, floors: Sequence[Floor], name: str | None) -> int:
    names = [floor.name for floor in floors]
    if not names:
        raise Error(folder, "has no floor plan, which PedPy needs; give the model 'floor', or export CSV")
    if name in names or (name is None and len(names) == 1):
        return names.index(name) if name else 0
    raise Error(folder, f"PedPy takes one floor at a time; add --floor with one of {', '.join(names)}")


def evenly_spaced(states: Sequence[Snapshot]) -> tuple[Sequence[Snapshot], int]:
    """The states, less a last one that came early because the run ended, and the steps between them."""
    if len(states) < 2:
        raise Error(
            states[0].path,
            "is the only state chosen, and a trajectory needs two; run with `output: {frames: {every: N}}`, "
            "and choose more of the steps",
        )
    stride = states[1].step - states[0].step
    if 0 < states[-1].step - states[-2].step < stride:
        states = states[:-1]
    for index, state in enumerate(states):
        if state.step != states[0].step + index * stride:
            raise Error(
                state.path, f"breaks the rate of one in {stride} steps; use --from, --until or --every"
            )
    return states, stride


def bridge(first: Array, second: Array) -> str:
    """A thin strip that overlaps two rings, between corners that are near each other."""
    start, end = first[0], second[0]
    for _ in range(3):
        start = first[np.linalg.norm(first - end, axis=1).argmin()]
        end = second[np.linalg.norm(second - start, axis=1).argmin()]
    angle = np.arctan2(*(end - start)[::-1])
    along = np.array([np.cos(angle), np.sin(angle)]) * BRIDGE_WIDTH / 2
    left = np.array([-along[1], along[0]])
    corners = [start - along - left, end + along - left, end + along + left, start - along + left]
    return "POLYGON ((" + ", ".join(f"{x:.17g} {y:.17g}" for x, y in [*corners, corners[0]]) + "))"


def in_one_piece(floor: Floor) -> str:
    """PedPy takes the union of a collection, and refuses it unless that is one polygon."""
    if not floor.wkt.startswith("MULTIPOLYGON"):
        return floor.wkt
    parts = [f"POLYGON {rings}" for rings in re.findall(r"\(\([^()].*?\)\)", floor.wkt)]
    corners = [np.concatenate(Floor(floor.name, floor.height, part).rings()) for part in parts]
    return f"GEOMETRYCOLLECTION ({', '.join(parts + [bridge(*pair) for pair in pairwise(corners)])})"


def write_pedpy(
    path: Path, states: Sequence[Snapshot], types: Sequence[str] | None, folder: Path, floor: str | None
) -> None:
    floors = read_floors(folder)
    level = choose_floor(folder, floors, floor)
    heights = np.array([floor.height for floor in floors])
    states, stride = evenly_spaced(states)
    with PatientFile(path, "w+") as stream:
        with h5py.File(stream, "w") as file:
            file.attrs["wkt_geometry"] = in_one_piece(floors[level])
            rows = file.create_dataset("trajectory", (0,), ROW, maxshape=(None,), chunks=(1 << 13,))
            rows.attrs["fps"] = states[-1].step / (stride * states[-1].time)
            for state in states:
                for chunk in state.agents.chunks("id", "position", types=types):
                    position = chunk["position"]
                    here = np.searchsorted((heights[1:] + heights[:-1]) / 2, position[:, -1]) == level
                    added = np.empty(np.count_nonzero(here), ROW)
                    added["id"], added["frame"] = chunk["id"][here], state.step // stride
                    added["x"], added["y"] = position[here, 0], position[here, 1]
                    rows.resize((len(rows) + len(added),))
                    rows[len(rows) - len(added) :] = added
                stream.check()
            if len(rows) == 0:
                raise Error(folder, "has no such agents at these steps; choose other steps, types or floor")
        stream.check()
