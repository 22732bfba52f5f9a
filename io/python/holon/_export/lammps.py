"""The text format of LAMMPS's `dump custom`, which OVITO reads."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from .._files import Array
from .._snapshot import Snapshot
from .._table import split_vectors
from .slots import Slots, in_three_dimensions

KNOWN_TO_READERS = ("id", "type", "position", "velocity", "radius", "mass")


def dump_rows(chunk: Mapping[str, Array], type_names: Sequence[str]) -> pd.DataFrame:
    """The prefix of a LAMMPS variable keeps one called `fx` or `q` from being read as a force or a charge."""
    columns = {
        "id": chunk["id"],
        "type": chunk["type"].astype(int) + 1,
        "element": np.array(type_names, dtype=object)[chunk["type"]],
    }
    columns |= {name: in_three_dimensions(chunk[name]) for name in KNOWN_TO_READERS[2:] if name in chunk}
    for name, values in chunk.items():
        if name not in KNOWN_TO_READERS:
            columns[f"v_{name}"] = values
    return pd.DataFrame(split_vectors(columns))


def header(state: Snapshot, count: int) -> str:
    flat = 3 - len(state.size)
    ends = [*zip(state.origin, state.origin + state.size, strict=True), *[(-0.5, 0.5)] * flat]
    boundaries = ["pp" if periodic else "ff" for periodic in state.periodic] + ["ff"] * flat
    lines = [
        *("ITEM: TIMESTEP", state.step),
        *("ITEM: NUMBER OF ATOMS", count),
        f"ITEM: BOX BOUNDS {' '.join(boundaries)}",
        *(f"{low} {high}" for low, high in ends),
        f"ITEM: ATOMS {' '.join(dump_rows(state.agents._no_rows, state.agents.names).columns)}",
    ]
    return "".join(f"{line}\n" for line in lines)


def padded(state: Snapshot, slots: Slots) -> Iterator[dict[str, Array]]:
    for rows, window in slots.windows(state):
        yield window | {"id": slots.ids[rows]}


def write_dump(path: Path, states: Sequence[Snapshot], types: Sequence[str] | None, pad: bool) -> None:
    slots = Slots(states, types) if pad else None
    with path.open("w", newline="", encoding="utf-8") as file:
        for state in states:
            agents = state.agents
            count = (
                len(slots.ids) if slots else sum(len(c["type"]) for c in agents.chunks("type", types=types))
            )
            file.write(header(state, count))
            for chunk in padded(state, slots) if slots else agents.chunks(types=types):
                dump_rows(chunk, agents.names).to_csv(file, sep=" ", index=False, header=False, na_rep="nan")
