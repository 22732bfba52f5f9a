"""Gives each agent one row for the whole run, for readers that cannot follow births and removals."""

from collections.abc import Iterator, Sequence

import numpy as np

from .._files import Array, Error
from .._snapshot import Snapshot

WINDOW_ROWS = 1 << 20


def in_three_dimensions(values: Array) -> Array:
    return np.pad(values, ((0, 0), (0, 3 - values.shape[1]))) if values.ndim == 2 else values


def blank(like: Array) -> float:
    """What stands for an agent that is absent."""
    return np.nan if like.dtype.kind == "f" else 0


class Slots:
    """The ids and types of all agents that are in any of the states, in order of id."""

    def __init__(self, states: Sequence[Snapshot], types: Sequence[str] | None) -> None:
        self.ids: Array = np.zeros(0, np.uint64)
        self.types: Array = np.zeros(0, np.uint8)
        self._chosen = types
        for state in states:
            chunks = list(state.agents.chunks("id", "type", types=types))
            self.ids, first = np.unique(
                np.concatenate([self.ids, *(c["id"] for c in chunks)]), return_index=True
            )
            self.types = np.concatenate([self.types, *(c["type"] for c in chunks)])[first]
        if not len(self.ids):
            raise Error(
                states[0].path.parent, "has no such agents at these steps; choose other steps or types"
            )

    def windows(self, state: Snapshot) -> Iterator[tuple[slice, dict[str, Array]]]:
        """Every column for some slots at a time. An absent agent has id 0."""
        agents = state.agents
        for first in range(0, len(self.ids), WINDOW_ROWS):
            ids = self.ids[first : first + WINDOW_ROWS]
            window = {
                name: np.full((len(ids), *like.shape[1:]), blank(like), like.dtype)
                for name, like in agents._no_rows.items()
            }
            window["type"][:] = self.types[first : first + len(ids)]
            for chunk in agents.chunks(types=self._chosen):
                inside = (chunk["id"] >= ids[0]) & (chunk["id"] <= ids[-1])
                rows = np.searchsorted(ids, chunk["id"][inside])
                for name, values in chunk.items():
                    window[name][rows] = values[inside]
            yield slice(first, first + len(ids)), window
