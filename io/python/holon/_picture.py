"""A picture of the agents in a snapshot."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.collections import LineCollection
from matplotlib.colors import LinearSegmentedColormap, Normalize, to_hex, to_rgba_array
from matplotlib.lines import Line2D

from ._files import Array, Error, read_hdf5
from ._floors import read_floors
from ._lanes import read_lanes
from ._snapshot import Snapshot
from ._spheres import Canvas

VIEWS = ("xy", "xz", "yz", "yx", "zx", "zy")
BY_META_AGENT = "meta-agent"
BY_RANK = "mpi-rank"
PALETTE = (
    *("#2a78c2", "#f0a02c", "#2fa672", "#9467bd", "#d9453d"),
    *("#6cc5dc", "#e07fb8", "#96664c", "#b5b82e", "#27496d"),
)
GREY = "#cfd3d8"
# Pale, so that agents of any colour stand out.
GROUND = LinearSegmentedColormap.from_list("ground", ["#f6f3ea", "#8fb08a"])
MOST_IN_LEGEND = 10
PIXELS = 1000

Limits = tuple[float, float]


@dataclass
class Coloring:
    """`paint` gives the colours of a chunk from its `columns`, and from the numbers of its rows."""

    columns: list[str]
    paint: Callable[[Mapping[str, Array], Array], Array]
    legend: dict[str, str] = field(default_factory=dict)
    scale: ScalarMappable | None = None


def new_axes() -> Axes:
    # Only here, since pyplot looks for a screen.
    from matplotlib import pyplot

    return pyplot.subplots(layout="constrained")[1]


def palette_colors(numbers: Array) -> Array:
    """Beyond the palette, hues a golden angle apart keep near numbers distinct."""
    listed = to_rgba_array(PALETTE)[numbers % len(PALETTE), :3]
    beyond = numbers >= len(PALETTE)
    listed[beyond] = 0.15 + 0.7 * colormaps["hsv"](numbers[beyond] * 0.618034 % 1)[:, :3]
    return np.asarray(listed)


def magnitudes(values: Array) -> Array:
    return np.asarray(np.linalg.norm(values, axis=1)) if values.ndim > 1 else values.astype(float)


def value_range(states: Iterable[Snapshot], column: str, types: Sequence[str] | None) -> Limits:
    low, high = np.inf, -np.inf
    for state in states:
        for chunk in state.agents.chunks(column, types=types):
            values = magnitudes(chunk[column])
            finite = values[np.isfinite(values)]
            low, high = finite.min(initial=low), finite.max(initial=high)
    return (low, high) if low <= high else (0.0, 1.0)


def by_type(state: Snapshot, types: Sequence[str] | None) -> Coloring:
    names = state.agents.names
    shown = state.agents._codes(names if types is None else types)[:MOST_IN_LEGEND]
    colors = palette_colors(np.arange(len(names)))
    legend = {names[code]: to_hex(colors[code]) for code in shown}
    return Coloring([], lambda chunk, _: colors[chunk["type"]], legend)


def by_meta_agent(state: Snapshot) -> Coloring:
    hierarchy = state.hierarchy()
    roots = np.array([0, *hierarchy.roots], dtype=np.uint64)
    colors = np.vstack([to_rgba_array(GREY)[:, :3], palette_colors(np.arange(len(roots) - 1))])
    order = np.argsort(roots)

    def paint(chunk: Mapping[str, Array], _: Array) -> Array:
        return np.asarray(colors[order[np.searchsorted(roots[order], hierarchy.top(chunk["parent"]))]])

    return Coloring(["parent"], paint, {"free": GREY})


def by_rank(state: Snapshot) -> Coloring:
    if state._attributes["rank_rows"] is None:
        raise Error(state.path, "does not record the partition; choose another colour")
    ends = np.cumsum(state._attributes["rank_rows"]).astype(np.int64)
    legend = (
        {f"rank {rank}": PALETTE[rank] for rank in range(len(ends))} if len(ends) <= MOST_IN_LEGEND else {}
    )
    return Coloring([], lambda _, rows: palette_colors(np.searchsorted(ends, rows, side="right")), legend)


def by_column(state: Snapshot, column: str, limits: Limits) -> Coloring:
    state.agents._check([column])
    if labels := state.agents.labels.get(column):
        colors = np.vstack([to_rgba_array(GREY)[:, :3], palette_colors(np.arange(len(labels)))])
        legend = {label: to_hex(colors[code]) for code, label in enumerate(labels[:MOST_IN_LEGEND], 1)}
        return Coloring([column], lambda chunk, _: np.asarray(colors[chunk[column]]), legend)
    if state.agents._no_rows[column].dtype == np.uint8:
        colors = to_rgba_array([GREY, PALETTE[4]])[:, :3]
        legend = {column: PALETTE[4], f"not {column}": GREY}
        return Coloring([column], lambda chunk, _: np.asarray(colors[chunk[column].clip(0, 1)]), legend)
    scale = ScalarMappable(Normalize(*limits), colormaps["viridis"].with_extremes(bad=GREY))
    return Coloring(
        [column], lambda chunk, _: np.asarray(scale.to_rgba(magnitudes(chunk[column]))[:, :3]), scale=scale
    )


def choose_coloring(
    state: Snapshot, color: str, types: Sequence[str] | None, limits: Limits | None
) -> Coloring:
    if color == "type":
        return by_type(state, types)
    if color == BY_META_AGENT:
        return by_meta_agent(state)
    if color == BY_RANK:
        return by_rank(state)
    return by_column(state, color, limits or value_range([state], color, types))


def view_axes(state: Snapshot, view: str) -> tuple[int, int]:
    views = [name for name in VIEWS if len(state.size) == 3 or "z" not in name]
    if view not in views:
        raise Error(state.path, f"has no view {view}; choose from {', '.join(views)}")
    return "xyz".index(view[0]), "xyz".index(view[1])


def aspect(state: Snapshot, view: str) -> float:
    across, up = view_axes(state, view)
    return float(state.size[up] / state.size[across])


def render(state: Snapshot, coloring: Coloring, view: str, types: Sequence[str] | None) -> Array:
    agents = state.agents
    across, up = view_axes(state, view)
    sides = state.size[[across, up]]
    scale = PIXELS / sides.max()
    canvas = Canvas(*(max(round(side * scale), 1) for side in sides))
    # The eye is on the side from which the axes are right-handed.
    toward_eye = np.cross(np.eye(3)[across], np.eye(3)[up])
    projection = np.column_stack([np.eye(3)[across], np.eye(3)[up], toward_eye])[: len(state.size)] * scale
    # Points, and agents whose radius was not written, get a size that suits their number.
    dot = min(0.15 * np.sqrt(canvas.width * canvas.height / max(len(agents), 1)), PIXELS / 160)
    codes = agents._codes(agents.names if types is None else types)
    radius = ["radius"] if "radius" in agents.columns else []
    first = 0
    for chunk in agents.chunks("position", "type", *radius, *coloring.columns):
        rows = first + np.arange(len(chunk["type"]))
        first += len(rows)
        radii = chunk.get("radius", np.zeros(len(rows))) * scale
        kept = np.isin(chunk["type"], codes)
        centres = (chunk["position"][kept] - state.origin) @ projection
        canvas.paint(centres, np.where(radii > 0, radii, dot)[kept], coloring.paint(chunk, rows)[kept])
    return canvas.image


def add_legend(ax: Axes, colors: Mapping[str, str]) -> None:
    dots = [Line2D([], [], marker="o", linestyle="", color=color) for color in colors.values()]
    legend = ax.legend(
        dots, ["name"] * len(dots), loc="upper left", bbox_to_anchor=(1, 1), frameon=False, handletextpad=0
    )
    # Set afterwards, since Matplotlib drops a label that starts with an underscore.
    for text, name in zip(legend.get_texts(), colors, strict=True):
        text.set(text=name, parse_math=False)


def draw_floors(ax: Axes, state: Snapshot, across: int, up: int) -> None:
    """The higher a floor, the darker its walls."""
    floors = read_floors(state.path.parent.parent)
    for level, floor in enumerate(floors, 1):
        rings = [np.insert(ring, 2, floor.height, axis=1)[:, [across, up]] for ring in floor.rings()]
        walls = LineCollection(rings, colors="#333a42", linewidths=0.7, alpha=level / len(floors))
        ax.add_collection(walls, autolim=False)


def draw_lanes(ax: Axes, state: Snapshot, across: int, up: int) -> None:
    if lanes := [points[:, [across, up]] for points in read_lanes(state.path.parent.parent)]:
        ax.add_collection(LineCollection(lanes, colors="#333a42", linewidths=0.4, alpha=0.4), autolim=False)


def read_plane(state: Snapshot, path: str, across: int, up: int, at: float | None) -> Array:
    """Of a grid, indexed up, then across. Only about as many cells are read as the picture has pixels."""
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


def draw_patches(ax: Axes, state: Snapshot, name: str, across: int, up: int, has_scale: bool) -> None:
    low, high = state.origin, state.origin + state.size
    plane = read_plane(state, state._patch_path(name), across, up, None)
    extent = (low[across], high[across], low[up], high[up])
    shown = ax.imshow(plane, GROUND, origin="lower", interpolation="nearest", extent=extent)
    with read_hdf5(state.path) as file:
        labels = [label.decode() for label in file[state._patch_path(name)].attrs.get("names", [])][1:]
    if labels:
        shown.set(cmap=shown.get_cmap().resampled(len(labels)), clim=(0.5, len(labels) + 0.5))
    if has_scale:
        bar = ax.figure.colorbar(shown, cax=ax.inset_axes((1.03, 0, 0.04, 0.4)))
        bar.set_label(name, parse_math=False)
        if labels:
            bar.set_ticks(range(1, len(labels) + 1), labels=labels)


def draw(
    ax: Axes,
    state: Snapshot,
    color: str,
    view: str,
    types: Sequence[str] | None,
    limits: Limits | None = None,
    patches: str | bool = True,
) -> None:
    coloring = choose_coloring(state, color, types, limits)
    across, up = view_axes(state, view)
    low, high = state.origin, state.origin + state.size
    if isinstance(patches, str):
        draw_patches(ax, state, patches, across, up, not coloring.scale)
    elif patches and state.patches and len(state.size) == 2:
        draw_patches(ax, state, state.patches[0], across, up, False)
    image = render(state, coloring, view, types)
    ax.imshow(image, origin="lower", extent=(low[across], high[across], low[up], high[up]))
    draw_floors(ax, state, across, up)
    draw_lanes(ax, state, across, up)
    ax.set(xlabel=view[0], ylabel=view[1])
    ax.grid(False)
    if coloring.legend:
        add_legend(ax, coloring.legend)
    if coloring.scale:
        ax.figure.colorbar(coloring.scale, cax=ax.inset_axes((1.03, 0, 0.04, 1))).set_label(
            color, parse_math=False
        )
