"""A picture of a substance, in a plane of its grid."""

from matplotlib import colormaps
from matplotlib.axes import Axes

from ._picture import GREY, draw_floors, read_plane, view_axes
from ._snapshot import Snapshot


def draw_substance(ax: Axes, state: Snapshot, name: str, view: str, at: float | None) -> None:
    across, up = view_axes(state, view)
    low, high = state.origin, state.origin + state.size
    shown = ax.imshow(
        read_plane(state, state._substance_path(name), across, up, at),
        colormaps["viridis"].with_extremes(bad=GREY),
        origin="lower",
        interpolation="nearest",
        extent=(low[across], high[across], low[up], high[up]),
    )
    draw_floors(ax, state, across, up)
    ax.set(xlabel=view[0], ylabel=view[1])
    ax.grid(False)
    ax.figure.colorbar(shown, cax=ax.inset_axes((1.03, 0, 0.04, 1))).set_label(name, parse_math=False)
