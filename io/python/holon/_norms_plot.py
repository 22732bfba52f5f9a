"""Draws inferred norms for `holon infer` and `holon roundtrip`: JSON comes in, and an SVG goes out.

After Figure 2 of Lacroix and Mathieu: a diamond for a norm's defaults, and a rectangle for its domains, the
darker the greater its share. Each column is drawn against the first.
"""

import json
import sys
from collections.abc import Sequence
from dataclasses import dataclass

import matplotlib.style
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

STYLE = {
    "axes.formatter.useoffset": False,
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.xmargin": 0.03,
    "axes.ymargin": 0.05,
    # Labels can then be searched and edited.
    "svg.fonttype": "none",
    # The same norms give the same file.
    "svg.hashsalt": "holon",
    "text.parse_math": False,
}
PANEL_WIDTH, PANEL_HEIGHT = 6.4, 4.4
DARKEST = 0.4


@dataclass(frozen=True)
class Column:
    name: str
    domains: Sequence[Sequence[float]]  # each norm's low and high
    defaults: Sequence[float]
    records: Sequence[float]  # a sample, of the same rows in every column


def draw_panel(ax: Axes, across: Column, up: Column, shares: Sequence[float]) -> None:
    """The ids in the SVG end in the name of `up`, so that those of two panels differ."""
    suffix = up.name.replace(" ", "-")
    if up.records:
        ax.plot(across.records, up.records, ".", ms=2, color="#5b9bd5", zorder=0, gid=f"records-{suffix}")
    for index, share in enumerate(shares):
        (left, right), (bottom, top) = across.domains[index], up.domains[index]
        shade = (0, 0, 0, DARKEST * share / max(shares))
        domain = Rectangle((left, bottom), right - left, top - bottom, facecolor=shade, edgecolor="#444444")
        ax.add_patch(domain).set_gid(f"domain-{index + 1}-{suffix}")
        ax.annotate(
            f"{index + 1}: {share:.0%}",
            (across.defaults[index], up.defaults[index]),
            # A lone column's middle norms lie side by side.
            xytext=(0, -14 if index % 2 and not up.records else 7),
            textcoords="offset points",
            ha="center",
            fontsize=9,
            bbox={"boxstyle": "round,pad=0.1", "facecolor": "white", "linewidth": 0, "alpha": 0.75},
        )
    ax.plot(across.defaults, up.defaults, "D", color="#c0392b", mec="white", gid=f"defaults-{suffix}")
    ax.set(xlabel=across.name, ylabel=up.name)


def draw(columns: Sequence[Column], counts: Sequence[int]) -> Figure:
    """`counts` has the number of each norm's records. A lone column is drawn against the shares."""
    shares = [count / sum(counts) for count in counts]
    first, *others = columns
    others = others or [Column("share of the records", [(0, s) for s in shares], [s / 2 for s in shares], [])]
    figure = Figure((PANEL_WIDTH, PANEL_HEIGHT * len(others)), layout="constrained")
    for ax, column in zip(figure.subplots(len(others), squeeze=False).flat, others, strict=True):
        draw_panel(ax, first, column, shares)
    norms = f"{len(counts)} norm{'s' * (len(counts) > 1)}"
    figure.axes[0].set_title(f"{norms} from {sum(counts):,} records: defaults, domains and shares", pad=12)
    return figure


def main() -> None:
    norms = json.load(sys.stdin)
    # The defaults come first, to undo a user's matplotlibrc.
    with matplotlib.style.context(["default", STYLE]):
        figure = draw([Column(**column) for column in norms["columns"]], norms["counts"])
        figure.savefig(sys.stdout.buffer, format="svg", metadata={"Date": None})


if __name__ == "__main__":
    main()
