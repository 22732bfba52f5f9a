"""The state at one step, from a snapshot's file or one frame of many."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from . import _grid
from ._files import Array, Error, Pathname, read_hdf5
from ._fluid import Fluid
from ._hierarchy import Hierarchy
from ._table import Table

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def global_value(dataset: Any) -> float | bool | str:
    if "names" in dataset.attrs:
        return str(dataset.attrs["names"][dataset[0]].decode())
    return bool(dataset[0]) if dataset.dtype == np.uint8 else float(dataset[0])


class Snapshot:
    """Nothing is read until it is asked for. `group` picks a frame from a file of frames."""

    def __init__(self, path: Pathname, group: str = "") -> None:
        self.path = Path(path)
        self._group = group
        self.agents = Table([self.path], f"{group}/agents")
        self.meta_agents = Table([self.path], f"{group}/meta_agents")

    def __repr__(self) -> str:
        return f"<holon.Snapshot {self.path} {self._group}".rstrip() + ">"

    @property
    def step(self) -> int:
        return int(self._attributes["step"])

    @property
    def time(self) -> float:
        return float(self._attributes["time"])

    @property
    def origin(self) -> Array:
        return np.array(self._attributes["origin"], dtype=float)

    @property
    def size(self) -> Array:
        return np.array(self._attributes["size"], dtype=float)

    @property
    def periodic(self) -> Array:
        return np.array(self._attributes["periodic"], dtype=bool)

    @property
    def globals(self) -> dict[str, float | bool | str]:
        """The value of each of the model's globals."""
        if "globals" not in self._attributes["tables"]:
            return {}
        with read_hdf5(self.path) as file:
            return {name: global_value(dataset) for name, dataset in file[f"{self._group}/globals"].items()}

    @property
    def sites(self) -> Table:
        """Each site's id and position, and the fields there."""
        return self._graph_table("sites")

    @property
    def arcs(self) -> Table:
        return self._graph_table("arcs")

    @property
    def fields(self) -> list[str]:
        """The names of the fields on the sites, if those were written."""
        columns = self.sites.columns if "sites" in self._attributes["tables"] else []
        return [name for name in columns if name not in ("id", "position") and "." not in name]

    @property
    def substances(self) -> list[str]:
        """The names of the substances, if those were written."""
        return list(self._attributes["substances"])

    @property
    def patches(self) -> list[str]:
        """The names of the patches' variables, if those were written."""
        return list(self._attributes["patches"])

    @property
    def has_fluid(self) -> bool:
        return "fluid" in self._attributes["tables"]

    @property
    def fluid(self) -> Fluid:
        """The velocity, pressure and shear rate in each cell of the computed fluid."""
        self._need_table("fluid", "a model with a `fluid` writes it")
        return Fluid(self.path, f"{self._group}/fluid")

    @property
    def bonds(self) -> dict[str, Table]:
        """For each kind of bond that was written, the ids `first` and `second` of the agents it joins."""
        return {kind: Table([self.path], f"{self._group}/bonds/{kind}") for kind in self._attributes["bonds"]}

    @property
    def links(self) -> dict[str, Table]:
        """For each kind of link that was written, the ids `source` and `target`, and its state."""
        return {kind: Table([self.path], f"{self._group}/links/{kind}") for kind in self._attributes["links"]}

    def substance(self, name: str) -> _grid.Grid:
        """A substance's concentration in each cell of its grid, or NaN within a wall."""
        path = self._substance_path(name)
        with read_hdf5(self.path) as file:
            values = file[path][()].T
        return _grid.Grid(values, _grid.cell_edges(self.origin, self.size, values.shape))

    def patch(self, name: str) -> _grid.Grid:
        """A variable of the patches. True is 1, and a vector's components are NAME.x and so on."""
        with read_hdf5(self.path) as file:
            dataset = file[self._patch_path(name)]
            values, labels = (
                dataset[()].T,
                tuple(label.decode() for label in dataset.attrs.get("names", ())[1:]),
            )
        return _grid.Grid(values, _grid.cell_edges(self.origin, self.size, values.shape), labels)

    def hierarchy(self) -> Hierarchy:
        return Hierarchy(self.path, self.meta_agents, self.agents)

    def density(self, bins: int | Sequence[int] = 64, *, types: Sequence[str] | None = None) -> _grid.Grid:
        """Agents per unit of volume, or of area, in `bins` cells along each axis."""
        return _grid.density(self.agents, _grid.cell_edges(self.origin, self.size, bins), types)

    def mean(
        self, column: str, bins: int | Sequence[int] = 64, *, types: Sequence[str] | None = None
    ) -> _grid.Grid:
        """A column's mean in each cell, or NaN in an empty one. A vector adds a last axis."""
        return _grid.mean(self.agents, column, _grid.cell_edges(self.origin, self.size, bins), types)

    def cluster_sizes(self, gap: float = 0.0, *, types: Sequence[str] | None = None) -> Array:
        """Sizes of the groups that contacts and bonds join, largest first. Surfaces within `gap` touch."""
        # SciPy and Matplotlib are slow to import, and most reading needs neither.
        from ._clusters import cluster_sizes

        return cluster_sizes(self, gap, types)

    def plot(
        self,
        color: str = "type",
        *,
        view: str = "xy",
        types: Sequence[str] | None = None,
        patches: str | bool = True,
        ax: "Axes | None" = None,
    ) -> "Axes":
        """Draws the agents, coloured by a column, "meta-agent" or "mpi-rank". `view` is across, then up.

        Under them is this variable of the patches; given True, the first, if there are any in a plane.
        """
        from ._picture import draw, new_axes

        ax = ax or new_axes()
        draw(ax, self, color, view, types, patches=patches)
        return ax

    def plot_field(self, field: str, *, view: str = "xy", ax: "Axes | None" = None) -> "Axes":
        """Draws a column of the sites. Of sites behind one another, the highest value shows."""
        from ._field_picture import draw_field
        from ._picture import new_axes

        ax = ax or new_axes()
        draw_field(ax, self, field, view)
        return ax

    def plot_substance(
        self, name: str, *, view: str = "xy", at: float | None = None, ax: "Axes | None" = None
    ) -> "Axes":
        """Draws a substance. In a volume, the plane is `at` this place on the third axis, or half way."""
        from ._picture import new_axes
        from ._substance_picture import draw_substance

        ax = ax or new_axes()
        draw_substance(ax, self, name, view, at)
        return ax

    def plot_fluid(
        self, column: str = "speed", *, view: str = "xy", at: float | None = None, ax: "Axes | None" = None
    ) -> "Axes":
        """Draws the fluid. In a volume, the plane is `at` this place on the third axis, or the fullest."""
        from ._fluid_picture import draw_fluid
        from ._picture import new_axes

        ax = ax or new_axes()
        draw_fluid(ax, self, column, view, at)
        return ax

    def _substance_path(self, name: str) -> str:
        if name in self.substances:
            return f"{self._group}/substances/{name}"
        advice = "a model with `substances` writes them if its `output` has `substances: true` for such files"
        if self.substances:
            advice = f"choose from {', '.join(self.substances)}"
        raise Error(self.path, f"has no substance {name}; {advice}")

    def _patch_path(self, name: str) -> str:
        if name in self.patches:
            return f"{self._group}/patches/{name}"
        advice = (
            "a model whose `patches` have state writes it if its `output` has `patches: true` for such files"
        )
        if self.patches:
            advice = f"choose from {', '.join(self.patches)}"
        raise Error(self.path, f"has no patches with {name}; {advice}")

    def _need_table(self, name: str, writer: str) -> None:
        if name not in self._attributes["tables"]:
            advice = f"{writer} if its `output` has `{name}: true` for such files"
            raise Error(self.path, f"has no {name}; {advice}")

    def _graph_table(self, name: str) -> Table:
        self._need_table(name, "a model with `sites` writes them")
        return Table([self.path], f"{self._group}/{name}")

    @cached_property
    def _attributes(self) -> dict[str, Any]:
        with read_hdf5(self.path) as file:
            group = file[self._group or "/"]
            return {
                **{name: file.attrs.get(name, ()) for name in ("origin", "size", "periodic")},
                **{name: group.attrs[name] for name in ("step", "time")},
                "rank_rows": group["agents"].attrs.get("rank_rows"),
                "tables": list(group),
                **{name: list(group.get(name, ())) for name in ("patches", "substances", "bonds", "links")},
            }
