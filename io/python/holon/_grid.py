"""Sums over the cells of a regular grid, a chunk of agents at a time."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ._files import Array
from ._table import Table


@dataclass(frozen=True, eq=False)
class Grid:
    """`values[i, j]` is the cell from `edges[0][i]` along x and `edges[1][j]` along y, and so on."""

    values: Array
    edges: tuple[Array, ...]
    labels: tuple[str, ...] = ()  # of a category, which the values count from 1

    @property
    def centres(self) -> tuple[Array, ...]:
        """The middles of the cells along each axis."""
        return tuple((ends[:-1] + ends[1:]) / 2 for ends in self.edges)


def cell_edges(origin: Array, size: Array, bins: int | Sequence[int]) -> tuple[Array, ...]:
    counts = np.full(len(size), bins) if np.ndim(bins) == 0 else np.asarray(bins)
    if counts.shape != size.shape or counts.dtype.kind not in "iu" or counts.min() < 1:
        raise ValueError(f"bins must be a whole number above 0, or {len(size)} of them, not {bins}")
    return tuple(
        np.linspace(low, low + side, n + 1) for low, side, n in zip(origin, size, counts, strict=True)
    )


def cell_numbers(position: Array, edges: Sequence[Array]) -> Array:
    cells = np.zeros(len(position), np.intp)
    for along, ends in zip(position.T, edges, strict=True):
        count = len(ends) - 1
        index = ((along - ends[0]) * (count / (ends[-1] - ends[0]))).astype(np.intp)
        # An agent on the upper wall belongs to the last cell.
        cells = cells * count + index.clip(0, count - 1)
    return cells


def density(agents: Table, edges: tuple[Array, ...], types: Sequence[str] | None) -> Grid:
    shape = [len(ends) - 1 for ends in edges]
    counts = np.zeros(math.prod(shape))
    for chunk in agents.chunks("position", types=types):
        counts += np.bincount(cell_numbers(chunk["position"], edges), minlength=len(counts))
    volume = math.prod((ends[-1] - ends[0]) / (len(ends) - 1) for ends in edges)
    return Grid((counts / volume).reshape(shape), edges)


def mean(agents: Table, column: str, edges: tuple[Array, ...], types: Sequence[str] | None) -> Grid:
    agents._check([column])
    shape = [len(ends) - 1 for ends in edges]
    components = agents._no_rows[column].shape[1:]
    counts = np.zeros(math.prod(shape))
    sums = np.zeros((math.prod(components), len(counts)))
    for chunk in agents.chunks("position", column, types=types):
        cells = cell_numbers(chunk["position"], edges)
        counts += np.bincount(cells, minlength=len(counts))
        for total, values in zip(sums, chunk[column].reshape(len(cells), len(sums)).T, strict=True):
            total += np.bincount(cells, values.astype(float), minlength=len(counts))
    with np.errstate(invalid="ignore"):
        return Grid((sums / counts).T.reshape(*shape, *components), edges)
