"""A picture of the fluid, in a plane of its lattice."""

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes

from ._files import Array
from ._fluid import Fluid
from ._picture import GREY, view_axes
from ._snapshot import Snapshot


def read_plane(fluid: Fluid, column: str, across: int, up: int, layer: int | None) -> Array:
    """Indexed up, then across."""
    plane = np.full((fluid.shape[up], fluid.shape[across], *fluid._components(column)), np.nan)
    for cells, values in fluid._pieces(column):
        kept = slice(None) if layer is None else cells[:, 3 - across - up] == layer
        plane[cells[kept, up], cells[kept, across]] = values[kept]
    return plane


def draw_streamlines(ax: Axes, fluid: Fluid, across: int, up: int, layer: int | None) -> None:
    velocity = read_plane(fluid, "velocity", across, up, layer)
    x, y = (fluid.origin[a] + (np.arange(fluid.shape[a]) + 0.5) * fluid.spacing[a] for a in (across, up))
    if min(len(x), len(y)) > 1:
        ax.streamplot(
            x, y, velocity[..., across], velocity[..., up], color="white", linewidth=0.5, arrowsize=0.6
        )


def draw_fluid(ax: Axes, state: Snapshot, column: str, view: str, at: float | None) -> float | None:
    """Returns the plane's place on the third axis, if there is one."""
    fluid = state.fluid
    if fluid._components(column):
        raise ValueError(f"{column} is a vector; choose speed, pressure or shear_rate")
    across, up = view_axes(state, view)
    third = 3 - across - up
    layer = fluid._layer(third, at) if len(fluid.shape) == 3 else None
    low, high = fluid.origin, fluid.origin + fluid.spacing * fluid.shape
    shown = ax.imshow(
        read_plane(fluid, column, across, up, layer),
        colormaps["viridis"].with_extremes(bad=GREY),
        origin="lower",
        interpolation="nearest",
        extent=(low[across], high[across], low[up], high[up]),
    )
    if column == "speed":
        draw_streamlines(ax, fluid, across, up, layer)
    x, y = ((state.origin[axis], state.origin[axis] + state.size[axis]) for axis in (across, up))
    ax.set(xlabel=view[0], ylabel=view[1], xlim=x, ylim=y)
    ax.grid(False)
    ax.figure.colorbar(shown, cax=ax.inset_axes((1.03, 0, 0.04, 1))).set_label(column.replace("_", " "))
    return None if layer is None else float(low[third] + (layer + 0.5) * fluid.spacing[third])
