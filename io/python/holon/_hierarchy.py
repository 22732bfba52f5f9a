"""The tree of meta-agents."""

from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from ._files import RESTORE, Array, Error
from ._table import Table, find_rows


class Hierarchy:
    """The meta-agents of a snapshot. They are held in memory, and the agents are not."""

    def __init__(self, path: Path, meta_agents: Table, agents: Table) -> None:
        self._path = path
        self._agents = agents
        table = meta_agents.to_pandas().sort_values("id", ignore_index=True)
        self._ids: Array = table["id"].to_numpy()
        self._parents: Array = table["parent"].to_numpy()
        top_rows, depths = self._climb()
        self._tops: Array = self._ids[top_rows]
        self.table: pd.DataFrame = table.assign(top=self._tops, depth=depths).set_index("id")
        """A row for each meta-agent, by id, with `top` and `depth` beside the snapshot's columns."""

    @property
    def roots(self) -> list[int]:
        """The meta-agents that have no parent, largest first."""
        return self._largest_first(self._parents == 0)

    def children(self, id: int) -> list[int]:
        """The meta-agents directly under one, largest first."""
        return self._largest_first(self._parents == self._ids[self._rows([id])])

    def members(self, id: int) -> Array:
        """The sorted ids of the agents under a meta-agent, at any depth."""
        levels = [self._ids[self._rows([id])]]
        while len(levels[-1]):
            levels.append(self._ids[np.isin(self._parents, levels[-1])])
        family = np.concatenate(levels)
        found = [
            chunk["id"][np.isin(chunk["parent"], family)] for chunk in self._agents.chunks("id", "parent")
        ]
        return np.sort(np.concatenate([np.zeros(0, np.uint64), *found]))

    def top(self, parents: ArrayLike) -> Array:
        """For each value of a `parent` column, the top-level meta-agent; 0 stays 0."""
        tops = np.array(parents, dtype=np.uint64)
        subsumed = tops != 0
        tops[subsumed] = self._tops[self._rows(tops[subsumed])]
        return tops

    def _rows(self, ids: ArrayLike) -> Array:
        rows, unknown = find_rows(self._ids, ids)
        if len(unknown):
            raise Error(self._path, f"has no meta-agent {unknown[0]}; its ids are in `meta_agents`")
        return rows

    def _climb(self) -> tuple[Array, Array]:
        """Each row's top row and depth. Every round doubles the jump, since a growing clot nests deeply."""
        nested = self._parents != 0
        above = np.arange(len(nested))
        above[nested] = self._rows(self._parents[nested])
        depths = nested.astype(np.int64)
        for _ in range(len(above).bit_length()):
            depths, above = depths + depths[above], above[above]
        if nested[above].any():
            raise Error(self._path, f"has a meta-agent that is its own ancestor; {RESTORE}")
        return above, depths

    def _largest_first(self, chosen: Array) -> list[int]:
        sizes = self.table["size"].to_numpy()[chosen].astype(np.int64)
        return [int(id) for id in self._ids[chosen][np.argsort(-sizes, kind="stable")]]
