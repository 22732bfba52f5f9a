"""A picture of a substance, in a plane of its grid."""

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes

from ._files import Array, Error, read_hdf5
from ._picture import GREY, PIXELS, draw_floors, view_axes
from ._snapshot import Snapshot


def read_plane(state: Snapshot, name: str, across: int, up: int, at: float | None) -> Array:
    """Indexed up, then across. Only about as many cells are read as the picture has pixels."""
    path = state._substance_path(name)
    with read_hdf5(state.path) as file:
        cells = file[path].shape[::-1]
        strides = [-(-count // PIXELS) for count in cells]
        chosen: list[slice | int] = [slice(stride // 2, None, stride) for stride in strides]
        if len(cells) == 3:
            axis = 3 - across - up
            low, side = state.origin[axis], state.size[axis]
            if at is not None and not low <= at <= low + side:
                ends = f"{low:g} to {low + side:g}"
                raise Error(state.path, f"has no plane at {'xyz'[axis]} = {at:g}; choose from {ends}")
            share = 0.5 if at is None else (at - low) / side
            chosen[axis] = min(int(share * cells[axis]), cells[axis] - 1)
        plane = np.asarray(file[path][tuple(reversed(chosen))])
    return plane if across < up else plane.T


def draw_substance(ax: Axes, state: Snapshot, name: str, view: str, at: float | None) -> None:
    across, up = view_axes(state, view)
    low, high = state.origin, state.origin + state.size
    shown = ax.imshow(
        read_plane(state, name, across, up, at),
        colormaps["viridis"].with_extremes(bad=GREY),
        origin="lower",
        interpolation="nearest",
        extent=(low[across], high[across], low[up], high[up]),
    )
    draw_floors(ax, state, across, up)
    ax.set(xlabel=view[0], ylabel=view[1])
    ax.grid(False)
    ax.figure.colorbar(shown, cax=ax.inset_axes((1.03, 0, 0.04, 1))).set_label(name, parse_math=False)
