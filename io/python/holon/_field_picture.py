"""A picture of a field on the sites."""

import numpy as np
from matplotlib.axes import Axes
from scipy import ndimage

from ._files import Array
from ._picture import PIXELS, draw_floors, view_axes
from ._snapshot import Snapshot


def highest_in_pixels(state: Snapshot, field: str, axes: list[int]) -> Array:
    """NaN where there is no site."""
    sides = state.size[axes]
    shape = np.maximum(np.round(sides * PIXELS / sides.max()), 1).astype(int)
    image = np.full(shape, np.nan)
    for chunk in state.sites.chunks("position", field):
        pixels = ((chunk["position"] - state.origin)[:, axes] / sides * shape).astype(int).clip(0, shape - 1)
        np.fmax.at(image, tuple(pixels.T), chunk[field])
    return image


def widened(image: Array) -> Array:
    """Gives each site the pixels around it, as far as sites usually lie apart."""
    empty = np.isnan(image)
    gaps, nearest = ndimage.distance_transform_edt(empty, return_indices=True)
    # On a square lattice, the median gap is 0.4 of the spacing, and the widest 0.71.
    near = gaps[gaps <= np.sqrt(empty.size / np.count_nonzero(~empty))]
    return np.where(gaps <= 1.8 * np.median(near) + 1, image[tuple(nearest)], np.nan)


def draw_field(ax: Axes, state: Snapshot, field: str, view: str) -> None:
    across, up = view_axes(state, view)
    low, high = state.origin, state.origin + state.size
    image = widened(highest_in_pixels(state, field, [across, up]))
    shown = ax.imshow(image.T, origin="lower", extent=(low[across], high[across], low[up], high[up]))
    draw_floors(ax, state, across, up)
    ax.set(xlabel=view[0], ylabel=view[1])
    ax.grid(False)
    ax.figure.colorbar(shown, cax=ax.inset_axes((1.03, 0, 0.04, 1))).set_label(field, parse_math=False)
