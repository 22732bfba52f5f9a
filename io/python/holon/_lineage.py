"""Who descends from whom, put together from a run's log and its last state."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from ._files import RESTORE, Array, Error
from ._table import Table, find_rows

MOTHER, BORN = "lineage.mother", "lineage.born"
UNKNOWN = -1
NEVER = np.iinfo(np.int64).max


class Lineage:
    """Every agent that a run knows of, dead or alive, under its mother. All of it is held in memory.

    Rows are in order of id. They are also numbered in the order of a walk that takes a mother before her
    daughters, in which every clone is one stretch.
    """

    def __init__(self, path: Path, records: Sequence[Table], removals: Table | None, last_step: int) -> None:
        self._path = path
        self.last_step = last_step
        """The last step that is recorded."""
        ids, mothers, born, types = (
            np.concatenate([table[name] for table in records]) for name in ("id", MOTHER, BORN, "type")
        )
        mothers = mothers.astype(np.uint64)
        # A mother who is in no record still joins her daughters.
        self._ids: Array = np.union1d(ids, mothers[mothers != 0])
        rows = self._rows(ids)
        self._mothers = self._spread(rows, mothers, 0, np.uint64)
        self._born = self._spread(rows, born, UNKNOWN, np.int64)
        self._died: Array = np.full(len(self), NEVER)
        if removals is not None:
            self._died[self._rows(removals["id"])] = removals["step"]
        self._link()
        self._walk()
        self.table: pd.DataFrame = pd.DataFrame(
            {
                "mother": self._mothers,
                "founder": self._ids[self._founder_rows],
                "type": pd.Categorical.from_codes(
                    self._spread(rows, types, UNKNOWN, np.int16), records[0].names
                ),
                "born": pd.arrays.IntegerArray(self._born, self._born == UNKNOWN),
                "died": pd.arrays.IntegerArray(self._died, self._died == NEVER),
                "daughters": np.diff(self._first_daughter),
                "descendants": self._sizes - 1,
                "clone_size": self._living_under(None),
            },
            index=pd.Index(self._ids, name="id"),
        )
        """A row for each agent, by id."""

    def __len__(self) -> int:
        return len(self._ids)

    def __repr__(self) -> str:
        return f"<holon.Lineage of {len(self):,} agents from {len(self._root_rows):,} founders>"

    @property
    def roots(self) -> Array:
        """The founders: the agents that have no mother."""
        return np.asarray(self._ids[self._root_rows])

    def children(self, id: int) -> Array:
        """An agent's daughters, in order of birth."""
        row = self._row(id)
        return np.asarray(
            self._ids[self._daughters[self._first_daughter[row] : self._first_daughter[row + 1]]]
        )

    def descendants(self, id: int) -> Array:
        """An agent's daughters, theirs, and so on, each after her mother."""
        row = self._row(id)
        return np.asarray(self._ids[self._order[self._places[row] :][1 : self._sizes[row]]])

    def ancestors(self, id: int) -> Array:
        """An agent's mother, then hers, and so on to the founder."""
        rows = [self._row(id)]
        while (above := self._mother_rows[rows[-1]]) != UNKNOWN:
            rows.append(above)
        return self._ids[rows[1:]]

    def common_ancestor(self, ids: ArrayLike) -> int | None:
        """The latest agent whose clone holds all of these, which may be one of them; or None."""
        rows = self._rows(ids)
        if len(rows) == 0:
            raise ValueError("give at least one id")
        row, last = self._order[self._places[rows].min()], self._places[rows].max()
        while row != UNKNOWN and self._places[row] + self._sizes[row] <= last:
            row = self._mother_rows[row]
        return None if row == UNKNOWN else int(self._ids[row])

    def founders(self, ids: ArrayLike) -> Array:
        """The founder of each agent, such as those of a snapshot's `id` column."""
        return np.asarray(self._ids[self._founder_rows[self._rows(ids)]])

    def alive(self, step: int | None = None) -> Array:
        """The agents at the end of a step, or of the last."""
        return np.asarray(self._ids[self._is_alive(step)])

    def clone_sizes(self, step: int | None = None) -> pd.Series:
        """By founder, largest first: her living descendants at a step or at the last, with herself."""
        sizes = self._living_under(step)[self._root_rows]
        clones = pd.Series(sizes, pd.Index(self.roots, name="founder"), name="clone_size")
        return clones.sort_values(ascending=False, kind="stable")

    def newick(self, id: int | None = None, *, extinct: bool = True) -> str:
        """The tree under an agent, or a line for each founder's. Forks are divisions and tips are agents.

        Lengths are in steps. Without `extinct`, only the branches that lead to the living are kept.
        """
        has_tip = np.ones(len(self), bool) if extinct else self._is_alive(None)
        kept = has_tip if extinct else self._living_under(None) > 0
        daughters = self._daughters[kept[self._daughters]]
        writer = NewickWriter(
            self._ids.tolist(),
            np.maximum(self._born, 0).tolist(),
            np.minimum(self._died, self.last_step).tolist(),
            has_tip.tolist(),
            daughters.tolist(),
            np.searchsorted(self._mother_rows[daughters], np.arange(len(self) + 1)).tolist(),
        )
        roots = self._root_rows if id is None else self._rows([id])
        return "".join(part for root in roots[kept[roots]].tolist() for part in writer.tree(root))

    def _spread(self, rows: Array, values: Array, absent: int, kind: type) -> Array:
        """Of an agent's several records, the last counts."""
        column: Array = np.full(len(self), absent, kind)
        column[rows] = values
        return column

    def _link(self) -> None:
        is_root = self._mothers == 0
        self._root_rows = np.flatnonzero(is_root)
        self._mother_rows = np.full(len(self), UNKNOWN)
        self._mother_rows[~is_root] = self._rows(self._mothers[~is_root])
        self._daughters: Array = np.lexsort((self._born, self._mother_rows))[len(self._root_rows) :]
        self._first_daughter = np.searchsorted(self._mother_rows[self._daughters], np.arange(len(self) + 1))

    def _walk(self) -> None:
        """A growing filament is as deep as it is long, so this takes a row at a time and not a level."""
        daughters, first = self._daughters.tolist(), self._first_daughter.tolist()
        order, waiting = [], self._root_rows[::-1].tolist()
        while waiting:
            order.append(row := waiting.pop())
            waiting += reversed(daughters[first[row] : first[row + 1]])
        if len(order) < len(self):
            raise Error(self._path, f"has an agent that is its own ancestor; {RESTORE}")
        sizes, mothers = [1] * len(self), self._mother_rows.tolist()
        for row in reversed(order):
            if mothers[row] != UNKNOWN:
                sizes[mothers[row]] += sizes[row]
        self._order, self._sizes = np.array(order, np.intp), np.array(sizes, np.int64)
        self._places = np.argsort(self._order)
        self._founder_rows = np.repeat(self._root_rows, self._sizes[self._root_rows])[self._places]

    def _is_alive(self, step: int | None) -> Array:
        step = self.last_step if step is None else step
        return np.asarray((self._born != UNKNOWN) & (self._born <= step) & (step < self._died))

    def _living_under(self, step: int | None) -> Array:
        before = np.concatenate([[0], np.cumsum(self._is_alive(step)[self._order])])
        return np.asarray(before[self._places + self._sizes] - before[self._places])

    def _row(self, id: int) -> int:
        return int(self._rows([id])[0])

    def _rows(self, ids: ArrayLike) -> Array:
        rows, unknown = find_rows(self._ids, ids)
        if len(unknown):
            raise Error(self._path, f"has no agent {unknown[0]} in its lineage; the ids are in `table`")
        return rows


@dataclass
class NewickWriter:
    """By row. Those of a row's daughters are `daughters[first[row] : first[row + 1]]`, in order of birth."""

    ids: list[int]
    born: list[int]
    ends: list[int]
    has_tip: list[bool]
    daughters: list[int]
    first: list[int]

    def tree(self, root: int) -> Iterator[str]:
        """A mother's line forks at each birth, so her tip lies within a bracket for each daughter."""
        waiting: list[str | int] = [";\n", root]
        while waiting:
            row = waiting.pop()
            if isinstance(row, str):
                yield row
                continue
            since = self.born[row]
            tip, branches = self.line(row)
            for daughter in branches:
                waiting += [f"):{self.born[daughter] - since}", daughter, ","]
                since = self.born[daughter]
            yield f"{'(' * len(branches)}{self.ids[tip]}:{max(self.ends[tip] - since, 0)}"

    def line(self, row: int) -> tuple[int, list[int]]:
        """Its tip, and the daughters that branch off. A mother without a tip goes on in her last daughter."""
        branches = self.daughters[self.first[row] : self.first[row + 1]]
        while not self.has_tip[row]:
            row = branches.pop()
            branches += self.daughters[self.first[row] : self.first[row + 1]]
        return row, branches
