"""The report on a sweep: each measure against each parameter."""

from collections.abc import Sequence
from itertools import islice

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.transforms import ScaledTranslation

from .._picture import PALETTE
from .._sweep import Sweep, measure_column
from .charts import finish, half_interval, legend_below, new_chart
from .page import Chart, Listing, Page, Section, counted, number, provenance_section

MOST_LINES = 6
MOST_TICKS = 10
MOST_ROWS = 200


def sweep_page(sweep: Sweep) -> Page:
    record, table = sweep._record, sweep.table
    parameters = list(table.columns[: len(record["varied"])])
    measures = [measure_column(name) for name in record["measures"]] + ["final_agents"]
    done = table[table["finished"]].replace([np.inf, -np.inf], np.nan)
    sections = []
    for measure in measures if len(done) else []:
        charts = [against(done, measure, name, parameters) for name in parameters or ["seed"]]
        sections.append(Section(measure, charts=charts))
    sections.append(Section("Runs", listings=listings(table, done, parameters, measures)))
    provenance = record["combinations"][0]["provenance"]
    fixed = {name: value for name, value in provenance["parameters"].items() if name not in record["varied"]}
    facts = {"seeds": f"{table['seed'].min()} to {table['seed'].max()}", "folder": sweep.path.resolve()}
    sections.append(provenance_section(provenance | {"parameters": fixed}, facts))
    sections[-1].notes.append("The model and input files are those of the first combination.")
    headlines = {
        "Combinations": number(len(record["combinations"])),
        "Seeds for each": number(record["seeds"]),
        "Runs finished": f"{len(done):,} of {len(table):,}",
    }
    subtitle = (
        f"A sweep over {', '.join(record['varied']) or 'seeds'}. "
        "Dots are the last values of single runs, lines their means, and bars 95% intervals of the means."
    )
    return Page(str(provenance["model"]), subtitle, headlines, sections)


def setting(value: object) -> str:
    if isinstance(value, bool | np.bool_):
        return str(value).lower()
    return f"{value:.10g}" if isinstance(value, float) else str(value)


def short(text: str, most: int = 24) -> str:
    """Paths differ at their ends."""
    return text if len(text) <= most else f"…{text[1 - most :]}"


def place_on_axis(ax: Axes, values: pd.Series) -> pd.Series:
    levels = values.unique()
    if values.dtype.kind not in "if":
        ax.set_xticks(range(len(levels)), [short(setting(level)) for level in levels])
        ax.tick_params(axis="x", labelrotation=30 if len(levels) > 4 else 0)
        ax.set_xlim(-0.5, len(levels) - 0.5)
        return values.map({level: index for index, level in enumerate(levels)})
    # Values that grow by factors would crowd the left of a linear axis.
    if (
        len(levels) > 2
        and levels.min() > 0
        and levels.max() >= max(8 * levels.min(), 2.5 * np.median(levels))
    ):
        ax.set_xscale("log")
    if len(levels) <= MOST_TICKS:
        ax.set_xticks(levels, [setting(level) for level in levels])
        ax.minorticks_off()
    return values


def against(done: pd.DataFrame, measure: str, parameter: str, parameters: Sequence[str]) -> Chart:
    ax = new_chart(f"{measure} against {parameter}", parameter, measure)
    ax.margins(x=0.08)
    x = place_on_axis(ax, done[parameter])
    others = [name for name in parameters if name != parameter]
    labels = pd.Series("", done.index)
    for name in others:
        labels += done[name].map(lambda value, name=name: f"{name} = {setting(value)}, ")
    pooled = labels.nunique() > MOST_LINES
    lines = [("", done)] if pooled else list(done.groupby(labels, sort=False))
    joined = done[parameter].dtype.kind in "if" and (not pooled or x.duplicated().any())
    for index, (label, runs) in enumerate(lines):
        color = PALETTE[index]
        seeds = runs[measure].groupby(x[runs.index]).agg(["mean", "std", "count"])
        # Matplotlib would drop a label that starts with an underscore.
        name = " " + short(label.removesuffix(", "), 40)
        marks = [
            *ax.plot(x[runs.index], runs[measure], ".", color=color, alpha=0.4, markeredgewidth=0),
            *ax.plot(
                seeds.index, seeds["mean"], "o-" if joined else "o", color=color, markersize=4, label=name
            ),
        ]
        # Runs that differ in other parameters are no sample of one mean.
        if not pooled:
            half = half_interval(seeds["std"].to_numpy(), seeds["count"].to_numpy())
            mean, half = seeds["mean"][np.isfinite(half)], half[np.isfinite(half)]
            marks.append(ax.vlines(mean.index, mean - half, mean + half, color, linewidth=1))
        # Side by side, or lines that agree would hide each other.
        aside = ax.transData + ScaledTranslation(
            0.06 * (index - (len(lines) - 1) / 2), 0, ax.figure.dpi_scale_trans
        )
        for mark in marks:
            mark.set_transform(aside)
    if len(lines) > 1:
        legend_below(ax, columns=3 if labels.str.len().max() < 22 and len(lines) != 4 else 2)
    pooling = f" Each mean is over all values of {', '.join(others)}." if pooled else ""
    return finish(ax, f"{measure} at the last step, in {counted(len(done), 'run')}.{pooling}")


def mean_with_interval(values: pd.Series) -> str:
    half = float(half_interval(np.array(values.std()), np.array(values.count())))
    return number(values.mean()) + (f" ± {number(float(f'{half:.2g}'))}" if np.isfinite(half) else "")


def listings(
    table: pd.DataFrame, done: pd.DataFrame, parameters: Sequence[str], measures: Sequence[str]
) -> list[Listing]:
    combinations = done.groupby(done["folder"].map(lambda folder: folder.rpartition("/")[0]), sort=False)
    rows = [
        [
            *(setting(runs[name].iloc[0]) for name in parameters),
            str(len(runs)),
            *(mean_with_interval(runs[name]) for name in measures),
        ]
        for _, runs in islice(combinations, MOST_ROWS)
    ]
    caption = "Means over seeds, with 95% intervals" + first_of(combinations.ngroups)
    found = [Listing(caption, [*parameters, "runs", *measures], rows)] if rows else []
    waiting = table["folder"][~table["finished"]]
    if len(waiting):
        caption = f"Not finished{first_of(len(waiting))}; holon status says why"
        found.append(Listing(caption, [], [[folder] for folder in waiting.iloc[:MOST_ROWS]]))
    return found


def first_of(count: int) -> str:
    return f" (the first {MOST_ROWS} of {count:,})" if count > MOST_ROWS else ""
