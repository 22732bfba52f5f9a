"""The chart of a measure that has groups."""

import numpy as np
import pandas as pd

from .._files import Array
from .charts import curve, finish, legend_below, new_chart
from .page import Chart, counted, number

MOST_CURVES = 8


def table_chart(name: str, table: pd.DataFrame) -> Chart:
    """Many bins or whole numbers lie along the x axis, at the last step. Other groups are curves in time."""
    factors = list(table.columns[2:-1])
    last = table[table["step"] == table["step"].iloc[-1]]
    is_binned = len(factors) > 1 and factors[-2].endswith("_from") and factors[-1].endswith("_to")
    along = factors[-2:] if is_binned else factors[-1:]
    is_scale = pd.api.types.is_numeric_dtype(table[along[0]]) and table[along[0]].dtype != bool
    if is_scale and (len(last) > MOST_CURVES or table["step"].nunique() == 1):
        return distribution_chart(name, last, factors[: -len(along)], along)
    ax = new_chart(name, "time")
    shown, note = largest_groups(table, factors)
    for label, rows in shown:
        curve(ax, rows["time"], rows["value"], label)
    legend_below(ax, 2)
    return finish(ax, f"{name}, for each group{note}.")


def distribution_chart(name: str, last: pd.DataFrame, others: list[str], along: list[str]) -> Chart:
    ax = new_chart(name, along[0].removesuffix("_from") if len(along) == 2 else along[0])
    shown, note = largest_groups(last, others)
    for label, rows in shown:
        values, low = rows["value"].replace([np.inf, -np.inf], np.nan), rows[along[0]].to_numpy(float)
        if len(along) == 2:
            edges = finite_edges(np.append(low, rows[along[1]].iloc[-1]))
            ax.stairs(values, edges, fill=not others, label=label)
        else:
            ax.plot(low, values, marker=".", label=label)
    if others:
        legend_below(ax, 2)
    return finish(ax, f"{name} at step {last['step'].iloc[0]:,}{note}.")


def finite_edges(edges: Array) -> Array:
    """A bin without an end is drawn as wide as the others are on average."""
    finite = edges[np.isfinite(edges)]
    if len(finite) == 0:
        return np.array([-1.0, 1.0])
    width = np.ptp(finite) / (len(finite) - 1) if len(finite) > 1 else 1
    return np.asarray(edges.clip(finite[0] - width, finite[-1] + width))


def largest_groups(table: pd.DataFrame, factors: list[str]) -> tuple[list[tuple[str, pd.DataFrame]], str]:
    """Each with its label, and what a caption says of those that are left out."""
    if not factors:
        return [("", table)], ""
    numbers = table.groupby(factors, observed=True, sort=False).ngroup()
    peaks = table["value"].abs().fillna(0).groupby(numbers).max()
    shown = [table[numbers == group] for group in sorted(peaks.nlargest(MOST_CURVES).index)]
    note = f"; the largest {MOST_CURVES} of {counted(len(peaks), 'group')}" if len(peaks) > len(shown) else ""
    return [(label_of(rows, factors), rows) for rows in shown], note


def edge(level: float) -> str:
    return number(level) if np.isfinite(level) else "∞" if level > 0 else "-∞"


def label_of(rows: pd.DataFrame, factors: list[str]) -> str:
    words = []
    for factor in factors:
        level = rows[factor].iloc[0]
        if isinstance(level, str):
            words.append(level)
        elif isinstance(level, np.bool_):
            words.append(factor if level else f"not {factor}")
        elif factor.endswith("_to") and words:
            words[-1] += f" to {edge(level)}"
        else:
            words.append(f"{factor.removesuffix('_from')} {edge(level)}")
    return ", ".join(words)
