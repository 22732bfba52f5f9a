"""H5MD 1.1, within what MDAnalysis reads: three dimensions, a fixed number of particles, and known units."""

import io
import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from .._files import Array, read_hdf5
from .._snapshot import Snapshot
from .slots import Slots, blank, in_three_dimensions

# MDAnalysis refuses a file without units. These are its own, so it leaves the model's numbers as they are.
UNITS = {"time": "ps", "position": "Angstrom", "velocity": "Angstrom ps-1"}
RESERVED = ("box", "charge", "force", "image", "species")
CHUNK_ROWS = 1 << 15


class PatientFile(io.FileIO):
    """Keeps a failed write for `check`. HDF5 cannot close a file after one, and then crashes at exit."""

    failure: OSError | None = None

    def write(self, data: Any) -> int:
        rest = memoryview(data).cast("B")
        length = len(rest)
        try:
            while len(rest):
                rest = rest[super().write(rest) :]
        except OSError as error:
            self.failure = error
        return length

    def check(self) -> None:
        if self.failure:
            raise self.failure


def element_name(column: str) -> str:
    return "species" if column == "type" else f"state.{column}" if column in RESERVED else column


def write_metadata(file: h5py.File, state: Snapshot) -> None:
    with read_hdf5(state.path) as source:
        version, provenance = source.attrs["version"], source.attrs["provenance"]
    file.create_group("h5md").attrs["version"] = [1, 1]
    file.create_group("h5md/author").attrs["name"] = np.bytes_("unknown")
    file.create_group("h5md/creator").attrs.update(name=np.bytes_("holon"), version=version)
    file.create_group("h5md/modules/units").attrs.update(version=[1, 0], system=np.bytes_("SI"))
    file["parameters/provenance"] = json.dumps(json.loads(provenance))
    file["parameters/units"] = "Nominal: the numbers are in the model's own units."


def write_box(group: h5py.Group, states: Sequence[Snapshot]) -> None:
    state = states[0]
    flat = 3 - len(state.size)
    box = group.create_group("box")
    box.attrs["dimension"] = 3
    box.attrs["boundary"] = np.array([b"periodic" if p else b"none" for p in [*state.periodic, *[0] * flat]])
    box.attrs["origin"] = np.pad(state.origin, (0, flat))
    # Only edges that vary in time, as a matrix, are read by MDAnalysis.
    box["edges/value"] = np.tile(np.diag([*state.size, *[1.0] * flat]), (len(states), 1, 1))
    box["edges/value"].attrs["unit"] = UNITS["position"]
    box["edges/step"] = np.array([state.step for state in states])
    box["edges/time"] = np.array([state.time for state in states])
    box["edges/time"].attrs["unit"] = UNITS["time"]


def create_element(group: h5py.Group, column: str, like: Array, frames: int, slots: int) -> h5py.Dataset:
    element = group.create_group(element_name(column))
    element["step"], element["time"] = group["box/edges/step"], group["box/edges/time"]
    components = (3,) if like.ndim == 2 else ()
    value = element.create_dataset(
        "value",
        (frames, slots, *components),
        like.dtype,
        chunks=(1, min(slots, CHUNK_ROWS), *components),
        # Slots of absent agents then take almost no room.
        compression="gzip",
        compression_opts=1,
        shuffle=True,
        fillvalue=None if column == "type" else blank(like),
    )
    if column in ("position", "velocity"):
        value.attrs["unit"] = UNITS[column]
    return value


def write_h5md(path: Path, states: Sequence[Snapshot], types: Sequence[str] | None) -> None:
    slots = Slots(states, types)
    agents = states[0].agents
    with PatientFile(path, "w+") as stream, h5py.File(stream, "w") as file:
        write_metadata(file, states[0])
        group = file.create_group("particles/trajectory")
        write_box(group, states)
        values = {
            column: create_element(group, column, like, len(states), len(slots.ids))
            for column, like in agents._no_rows.items()
        }
        group["species"].attrs["names"] = np.array([name.encode() for name in agents.names])
        for frame, state in enumerate(states):
            for rows, window in slots.windows(state):
                for column, dataset in values.items():
                    dataset[frame, rows] = in_three_dimensions(window[column])
                    stream.check()
    stream.check()
