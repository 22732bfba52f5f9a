"""The hierarchy as an icicle chart: each meta-agent is a bar as wide as its members, under its parent."""

import numpy as np
from matplotlib.collections import PolyCollection
from matplotlib.ticker import MaxNLocator

from .._hierarchy import Hierarchy
from .._picture import palette_colors
from .charts import finish, new_chart
from .page import Chart

MOST_ROOTS = 30
THINNEST_BAR = 1 / 1000


def tree_chart(hierarchy: Hierarchy) -> Chart:
    all_roots = hierarchy.roots
    roots = all_roots[:MOST_ROOTS]
    table = hierarchy.table.reset_index()
    table = table[np.isin(table["top"], np.array(roots, np.uint64))].astype({"size": "int64"})
    total = table["size"][table["depth"] == 0].sum()
    table = table[table["size"] >= total * THINNEST_BAR]
    table = table.sort_values(["depth", "size", "id"], ascending=[True, False, True])
    next_left = {0: 0}
    bars = []
    for id, parent, size, depth in zip(
        *(table[name].tolist() for name in ("id", "parent", "size", "depth")), strict=True
    ):
        left = next_left[id] = next_left[parent]
        next_left[parent] += size
        bars.append(
            [(left, depth - 0.5), (left + size, depth - 0.5), (left + size, depth + 0.5), (left, depth + 0.5)]
        )
    colors = palette_colors(np.array([roots.index(top) for top in table["top"].tolist()]))
    ax = new_chart("Hierarchy", "agents", "depth")
    ax.add_collection(PolyCollection(bars, facecolors=colors, edgecolors="white", linewidths=0.6))
    ax.set(xlim=(0, total), ylim=(max(table["depth"].max(), 3) + 0.5, -0.5))
    ax.yaxis.set_major_locator(MaxNLocator(integer=True))
    ax.grid(False)
    shown = f" These are the largest {len(roots)} trees of {len(all_roots):,}." if roots != all_roots else ""
    return finish(ax, f"Each bar is a meta-agent, as wide as its members and under its parent.{shown}")
