"""The computed fluid, which a file holds as a row for each cell that has any."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from ._files import Array, Error, read_hdf5
from ._grid import Grid, cell_edges
from ._table import Table

DERIVED = {"position": "cell", "speed": "velocity"}


class Fluid(Table):
    """A table of cells. Beside its columns, `fluid["position"]` and `fluid["speed"]` are worked out."""

    def __init__(self, path: Path, group: str) -> None:
        super().__init__([path], group)
        with read_hdf5(path) as file:
            lattice = file[group].attrs
            self.origin: Array = np.array(lattice["origin"], dtype=float)
            self.spacing: Array = np.array(lattice["spacing"], dtype=float)
            self.shape = tuple(int(count) for count in lattice["cells"])

    def __repr__(self) -> str:
        return f"<holon.Fluid of {len(self):,} cells in a lattice of {self.shape}>"

    def __getitem__(self, column: str) -> Array:
        return self._derived(column, super().__getitem__(DERIVED.get(column, column)))

    def grid(self, column: str = "speed") -> Grid:
        """A column over the whole lattice, with NaN where there is no fluid. A vector adds a last axis."""
        values = np.full(self.shape + self._components(column), np.nan, np.float32)
        for cells, part in self._pieces(column):
            values[tuple(cells.T)] = part
        return Grid(values, cell_edges(self.origin, self.spacing * self.shape, self.shape))

    def _derived(self, column: str, stored: Array) -> Array:
        if column == "position":
            return np.asarray(self.origin + (stored + 0.5) * self.spacing)
        return np.asarray(np.linalg.norm(stored, axis=1)) if column == "speed" else stored

    def _components(self, column: str) -> tuple[int, ...]:
        stored = self._check([DERIVED.get(column, column)])[0]
        return tuple(self._derived(column, self._no_rows[stored]).shape[1:])

    def _pieces(self, column: str) -> Iterator[tuple[Array, Array]]:
        stored = DERIVED.get(column, column)
        for chunk in self.chunks("cell", stored):
            yield chunk["cell"], self._derived(column, chunk[stored])

    def _layer(self, axis: int, at: float | None) -> int:
        """The layer of cells at a place along an axis, or else the one with the most fluid."""
        count, low = self.shape[axis], self.origin[axis]
        if at is None:
            cells = (chunk["cell"][:, axis] for chunk in self.chunks("cell"))
            totals = sum((np.bincount(along, minlength=count) for along in cells), np.zeros(count))
            fullest = np.flatnonzero(totals == totals.max())
            return int(fullest[len(fullest) // 2])
        high = low + count * self.spacing[axis]
        if not low <= at <= high:
            raise Error(
                self._files[0], f"has no plane at {'xyz'[axis]} = {at:g}; choose from {low:g} to {high:g}"
            )
        return min(int((at - low) / self.spacing[axis]), count - 1)
