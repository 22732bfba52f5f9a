"""The report on a scaling study: measured speed-up and efficiency, as an allocation request needs them."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter, StrMethodFormatter

from .._picture import PALETTE
from .._sweep import Sweep
from .charts import finish, legend_below, new_chart
from .page import Chart, Listing, Page, Section, counted, number, provenance_section

GREY = "#8a94a0"
# A common bar for calling a count of ranks efficient.
EFFICIENT = 0.7


def scaling_page(study: Sweep) -> Page:
    record, runs = study._record, study.scaling
    is_weak = bool(record["varied"])
    planned = len(record["combinations"]) * record["seeds"]
    headlines = {"Runs finished": f"{len(runs):,} of {planned:,}"}
    sections = [Section("Speed", notes=["No run has finished yet; holon status says how they stand."])]
    if len(runs):
        medians = runs.drop(columns="seed").groupby("ranks").median()
        headlines |= summarise(medians)
        charts = [speed_up(runs, medians, is_weak), efficiency(runs, medians), time_shares(medians)]
        sections = [
            Section(
                "Speed", notes=[method(medians, record["seeds"])], charts=charts, listings=listings(medians)
            )
        ]
    provenance = record["combinations"][0]["provenance"]
    sections.append(provenance_section(provenance, {"folder": study.path.resolve()}))
    sections[-1].notes.append("The model and its parameters are those of the run on the fewest ranks.")
    subtitle = (
        f"Measured weak scaling: the model grows with the ranks, by {', '.join(record['varied'])}."
        if is_weak
        else "Measured strong scaling: the same model on each count of ranks."
    )
    return Page(str(provenance["model"]), subtitle, headlines, sections)


def summarise(medians: pd.DataFrame) -> dict[str, str]:
    most, last = counted(medians.index[-1], "rank"), medians.iloc[-1]
    return {
        f"Speed-up on {most}": f"{last['speed_up']:.2f}×",
        f"Efficiency on {most}": f"{last['efficiency']:.0%}",
        f"Most ranks at {EFFICIENT:.0%} or better": number(
            medians.index[medians["efficiency"] >= EFFICIENT].max()
        ),
    }


def method(medians: pd.DataFrame, seeds: int) -> str:
    runs = "Dots are single runs, and the rest their medians." if seeds > 1 else "Each count was run once."
    return (
        "The rate is agent-steps a second, without set-up, measures and output. "
        f"Speed-up is the rate over that on {counted(medians.index[0], 'rank')}, "
        f"and efficiency is the same ratio for the rate of one rank. {runs}"
    )


def against_ranks(title: str, ylabel: str, ranks: pd.Index) -> Axes:
    ax = new_chart(title, "ranks", ylabel)
    ax.set_xscale("log", base=2)
    ax.set_xticks(ranks, [f"{count:,}" for count in ranks])
    ax.tick_params(axis="x", labelrotation=45 if len(ranks) > 8 else 0)
    return ax


def plot_measured(ax: Axes, runs: pd.DataFrame, medians: pd.DataFrame, column: str, ideal: object) -> None:
    ax.plot(medians.index, ideal, "--", color=GREY, label="ideal")
    ax.plot(runs["ranks"], runs[column], ".", color=PALETTE[0], alpha=0.4, markeredgewidth=0)
    ax.plot(medians.index, medians[column], "o-", color=PALETTE[0], markersize=4, label="measured")
    ax.minorticks_off()
    legend_below(ax)


def speed_up(runs: pd.DataFrame, medians: pd.DataFrame, is_weak: bool) -> Chart:
    ax = against_ranks(
        "Scaled speed-up" if is_weak else "Speed-up", "times the rate on the fewest ranks", medians.index
    )
    ax.set_yscale("log", base=2)
    ax.yaxis.set_major_formatter(StrMethodFormatter("{x:,g}"))
    plot_measured(ax, runs, medians, "speed_up", medians.index / medians.index[0])
    return finish(ax, "Speed-up against ranks.")


def efficiency(runs: pd.DataFrame, medians: pd.DataFrame) -> Chart:
    ax = against_ranks("Parallel efficiency", "", medians.index)
    plot_measured(ax, runs, medians, "efficiency", np.ones(len(medians)))
    ax.set_ylim(0, 1.1 * max(1, runs["efficiency"].max()))
    ax.yaxis.set_major_formatter(PercentFormatter(1))
    return finish(ax, "Parallel efficiency against ranks.")


def time_shares(medians: pd.DataFrame) -> Chart:
    ax = against_ranks("Time spent waiting", "", medians.index)
    ax.plot(medians.index, medians["waiting"], "o-", color=PALETTE[1], markersize=4)
    ax.minorticks_off()
    ax.set_ylim(0, 1)
    ax.yaxis.set_major_formatter(PercentFormatter(1))
    return finish(ax, "The share of a step that a rank spends on messages, or waiting for slower ranks.")


def listings(medians: pd.DataFrame) -> list[Listing]:
    speed, ranks = [], []
    for count, row in medians.iterrows():
        cost = 1e12 * count / row["rate"] / 3600
        speed.append(
            [
                f"{count:,}",
                number(row["agents"]),
                number(row["rate"]),
                f"{row['speed_up']:.2f}",
                f"{row['efficiency']:.0%}",
                number(cost),
            ]
        )
        ranks.append(
            [
                f"{count:,}",
                number(row["peak_bytes"] / 1e6),
                f"{row['imbalance']:.2f}",
                number(row["messages"]),
                number(row["bytes"] / 1e3),
            ]
        )
    return [
        Listing(
            "Speed and cost",
            ["ranks", "agents", "agent-steps/s", "speed-up", "efficiency", "core-hours for 10¹² agent-steps"],
            speed,
        ),
        Listing(
            "The busiest rank",
            ["ranks", "peak memory (MB)", "work over the mean", "messages a step", "kB a step"],
            ranks,
        ),
    ]
