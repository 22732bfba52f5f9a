"""Columns that stay on disk until they are asked for."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from ._files import Array, Error, read_hdf5

CHUNK_ROWS = 1 << 18
LEADING_COLUMNS = ("step", "time", "id", "type", "kind", "parent", "position", "velocity", "radius", "mass")


def count_rows(group: Any) -> int:
    if group.parent.name.endswith("/bonds"):
        return len(group["first"])
    if group.parent.name.endswith("/links"):
        return len(group["source"])
    return len(group[{"arcs": "from", "fluid": "cell"}.get(group.name.rpartition("/")[2], "id")])


def find_rows(sorted_ids: Array, ids: ArrayLike) -> tuple[Array, Array]:
    """Where each id is, and the ids that are not there."""
    # NumPy would compare signed with unsigned ids as floats, and confuse large ones.
    wanted = np.asarray(ids, dtype=np.uint64)
    rows = np.searchsorted(sorted_ids, wanted)
    known = rows < len(sorted_ids)
    known[known] = sorted_ids[rows[known]] == wanted[known]
    return rows, wanted[~known]


class Table:
    """Agents, meta-agents, sites, arcs, links or a log. It keeps no file open; columns share a row order."""

    def __init__(self, files: Sequence[Path], group: str) -> None:
        self._files = files
        self._group = group

    def __repr__(self) -> str:
        return f"<holon.Table of {len(self):,} rows: {', '.join(self.columns)}>"

    def __len__(self) -> int:
        rows = 0
        for path in self._files:
            with read_hdf5(path) as file:
                rows += count_rows(file[self._group])
        return rows

    def __iter__(self) -> Iterator[str]:
        return iter(self.columns)

    @property
    def columns(self) -> list[str]:
        return list(self._no_rows)

    @cached_property
    def names(self) -> list[str]:
        """What the numbers in `type` stand for; for meta-agents, those in `kind`."""
        with read_hdf5(self._files[0]) as file:
            return [name.decode() for name in file[self._group][self._coded_column].attrs["names"]]

    @cached_property
    def labels(self) -> dict[str, list[str]]:
        """For each column of a category, its labels. The column counts them from 1, and has 0 for none."""
        with read_hdf5(self._files[0]) as file:
            return {
                column: [name.decode() for name in dataset.attrs["names"][1:]]
                for column, dataset in file[self._group].items()
                if "names" in dataset.attrs and not dataset.attrs["names"][0]
            }

    def __getitem__(self, column: str) -> Array:
        """One whole column."""
        self._check([column])
        parts = []
        for path in self._files:
            with read_hdf5(path) as file:
                parts.append(file[self._group][column][()])
        return np.asarray(parts[0]) if len(parts) == 1 else np.concatenate(parts)

    def chunks(
        self, *columns: str, types: Sequence[str] | None = None, rows: int = CHUNK_ROWS
    ) -> Iterator[dict[str, Array]]:
        """The given columns, or all, at most `rows` at a time."""
        if rows < 1:
            raise ValueError(f"rows must be at least 1, not {rows}")
        wanted = self._check(columns)
        codes = None if types is None else self._codes(types)
        for path in self._files:
            with read_hdf5(path) as file:
                group = file[self._group]
                for first in range(0, count_rows(group), rows):
                    span = slice(first, first + rows)
                    kept = slice(None) if codes is None else np.isin(group[self._coded_column][span], codes)
                    yield {name: group[name][span][kept] for name in wanted}

    def to_pandas(self, *columns: str, types: Sequence[str] | None = None) -> pd.DataFrame:
        """The given columns, or all, with types and labels by name, and vectors by component."""
        return self._data_frame(self._check(columns), list(self.chunks(*columns, types=types)))

    def _data_frame(self, columns: Sequence[str], chunks: Sequence[Mapping[str, Array]]) -> pd.DataFrame:
        whole = {name: np.concatenate([c[name] for c in (self._no_rows, *chunks)]) for name in columns}
        table = pd.DataFrame(split_vectors(whole))
        if self._coded_column in table and not self._group.endswith("/sites"):
            table[self._coded_column] = pd.Categorical.from_codes(whole[self._coded_column], self.names)
        for column in self.labels.keys() & whole.keys():
            table[column] = pd.Categorical.from_codes(whole[column].astype(int) - 1, self.labels[column])
        return table

    @cached_property
    def _no_rows(self) -> dict[str, Array]:
        """Each column's type and shape."""
        with read_hdf5(self._files[0]) as file:
            group = file[self._group]
            if any(len(dataset) != count_rows(group) for dataset in group.values()):
                raise KeyError("its columns differ in length")
            order = [name for name in LEADING_COLUMNS if name in group]
            order += [name for name in group if name not in order]
            return {name: np.empty((0, *group[name].shape[1:]), group[name].dtype) for name in order}

    @property
    def _coded_column(self) -> str:
        return "kind" if self._group.endswith("meta_agents") else "type"

    def _check(self, columns: Sequence[str]) -> Sequence[str]:
        for name in columns:
            if name not in self._no_rows:
                raise Error(
                    self._files[0],
                    f"has no column {name}, only {', '.join(self.columns)}; "
                    "check the name, and `columns` under the model's `output`",
                )
        return columns or self.columns

    def _codes(self, types: Sequence[str]) -> list[int]:
        wanted = [types] if isinstance(types, str) else types
        for name in wanted:
            if name not in self.names:
                raise Error(self._files[0], f"has no type {name}; choose from {', '.join(self.names)}")
        return [self.names.index(name) for name in wanted]


def split_vectors(columns: Mapping[str, Array]) -> dict[str, Array]:
    """Components get the names that a model's starting CSV file gives them."""
    flat = {}
    for name, values in columns.items():
        if values.ndim == 1:
            flat[name] = values
            continue
        prefix = {"position": "", "velocity": "v"}.get(name, f"{name}_")
        for axis, component in zip("xyz", values.T, strict=False):
            label = prefix + axis
            # A state variable may already be called x.
            flat[f"{name}.{axis}" if label in columns else label] = component
    return flat
