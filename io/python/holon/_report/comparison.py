"""The report on a comparison, with Figures 10, 12 and 13 of Sarraf Shirazi et al."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from .._comparison import ARMS, Comparison
from .._picture import PALETTE
from .._run import TOTALS, Run
from .charts import band, finish, legend_below, milliseconds_per_step, new_chart, stretch_rows
from .page import Chart, Listing, Page, Section, counted, duration, number, provenance_section
from .search import search_section
from .verdicts import verdict_section

# The reference is the widest line, so that it shows under one that agrees with it.
LOOKS = {
    "off": ("no abstraction", "#39434f", "-", 2.8),
    "on": ("abstraction", "#3d95e8", "-", 1.3),
    "unvalidated": ("unvalidated", PALETTE[4], "--", 1.5),
}

SUBJECTS = {"uses": "the objects' cumulative uses", "measures": "the measures' curves, as no object was used"}

# By arm and then seed. Each table's index is the step.
Tables = dict[str, dict[int, pd.DataFrame]]


def comparison_page(comparison: Comparison) -> Page:
    summary = comparison.summary
    runs = finished_runs(comparison)
    if not runs:
        return Page(comparison.path.resolve().name, "No seed of this comparison has finished yet.", {}, [])
    seeds = sorted({seed for seed, _ in runs})
    series: Tables = {}
    timings: Tables = {}
    for (seed, arm), run in runs.items():
        series.setdefault(arm, {})[seed] = run.series.set_index("step", drop=False)
        if (run.path / "timing.csv").exists():
            timings.setdefault(arm, {})[seed] = run.timing.set_index("step", drop=False)
    record = summary["provenance"] if summary else runs[seeds[0], "on"].provenance
    measures = list(series["on"][seeds[0]].columns[len(TOTALS) :])
    sections = [
        *([verdict_section(summary)] if summary and "margin" in summary else []),
        *([search_section(summary["search"])] if summary and "search" in summary else []),
        time_section(timings, series),
        behaviour_section(series, measures, summary),
        validation_section(series, measures),
        provenance_section(
            record, {"seeds": ", ".join(map(str, seeds)), "folder": comparison.path.resolve()}
        ),
    ]
    subtitle = f"With abstraction and without, over {counted(len(seeds), 'seed')}"
    subtitle += "." if summary else " so far: the comparison has not finished."
    subtitle += " Lines are means over seeds, and bands their 95% intervals." if len(seeds) > 1 else ""
    return Page(str(record["model"]), subtitle, headlines(summary) if summary else {}, sections)


def finished_runs(comparison: Comparison) -> dict[tuple[int, str], Run]:
    """Those of seeds that have both of their main runs, since half a pair would bias the means."""
    runs = comparison.runs
    if comparison.summary:
        wanted = [(seed, arm) for seed in comparison.summary["seeds"] for arm in ARMS]
        return {
            key: Run(comparison.path / f"seed-{key[0]}" / key[1])
            for key in wanted
            if key in runs or key[1] in ARMS[:2]
        }
    done = {key: run for key, run in runs.items() if run.summary}
    return {key: run for key, run in done.items() if (key[0], "on") in done and (key[0], "off") in done}


def interval(estimate: Mapping[str, Any]) -> str:
    return "–" if estimate["low"] is None else f"{number(estimate['low'])} to {number(estimate['high'])}"


def headlines(summary: Mapping[str, Any]) -> dict[str, str]:
    speed_up, agents = summary["speed_up"], summary["agents"]["on"]
    shown = {"Speed-up": "–" if speed_up["ratio"] is None else f"{speed_up['ratio']:.2f}×"}
    if speed_up["low"] is not None:
        shown["Its 95% interval"] = f"{speed_up['low']:.2f} to {speed_up['high']:.2f}"
    for name, percent in (
        ("Time saved", speed_up.get("time_saved")),
        ("Consistency", summary.get("consistency", {}).get("value")),
        ("Its noise floor", summary.get("consistency", {}).get("floor")),
    ):
        if percent is not None:
            shown[name] = f"{percent:.1f}%"
    return shown | {
        "Time with abstraction": duration(summary["step_seconds"]["on"]),
        "Time without": duration(summary["step_seconds"]["off"]),
        "Subsumed at the end": f"{summary['subsumed']['on'] / (agents or 1):.0%}",
    }


def aligned(tables: Tables, column: str) -> dict[str, pd.DataFrame]:
    """For each arm, a column per seed. A run that stopped sooner keeps its last value, as in compare.csv."""
    curves = {(arm, seed): table[column] for arm, runs in tables.items() for seed, table in runs.items()}
    steps = pd.concat(curves, axis=1).sort_index().index
    return {
        arm: pd.DataFrame({seed: curves[arm, seed].reindex(steps, method="ffill") for seed in runs})
        for arm, runs in tables.items()
    }


def arms_chart(
    curves: Mapping[str, pd.DataFrame], arms: Sequence[str], title: str, unit: str, caption: str
) -> Chart:
    ax = new_chart(title, "step", unit)
    for arm in arms:
        band(ax, curves[arm], *LOOKS[arm])
    # The interval of a quantity that is never negative may be.
    if not any((curves[arm] < 0).any(axis=None) for arm in arms) and (unit or ax.get_ylim()[0] < 0):
        ax.set_ylim(bottom=0)
    legend_below(ax)
    return finish(ax, caption)


def derived(tables: Tables, **columns: Any) -> Tables:
    return {
        arm: {seed: table.assign(**columns) for seed, table in runs.items()} for arm, runs in tables.items()
    }


def time_section(timings: Tables, series: Tables) -> Section:
    section = Section(
        "Run time", ["Time is wall time in steps, so it depends on what else the machine was doing."]
    )
    pair = ARMS[:2]
    if all(arm in timings for arm in pair):
        rows = max(len(timing) for runs in timings.values() for timing in runs.values())
        costs = {
            arm: pd.DataFrame(
                {seed: milliseconds_per_step(t, stretch_rows(rows)) for seed, t in runs.items()}
            )
            for arm, runs in timings.items()
        }
        totals = aligned(derived(timings, total=lambda timing: timing["step_seconds"].cumsum()), "total")
        section.charts += [
            arms_chart(costs, pair, "Time per step", "ms", "As Figure 10(a) of Sarraf Shirazi et al."),
            arms_chart(totals, pair, "Cumulative time", "seconds", "As their Figure 10(b)."),
        ]
    free = aligned(derived(series, agents=lambda table: table["agents"] - table["subsumed"]), "agents")
    section.charts += [
        arms_chart(free, pair, "Free agents", "agents", "Agents that are in no meta-agent."),
        arms_chart(
            aligned(series, "meta_agents"), ["on"], "Meta-agents", "meta-agents", "Nested ones included."
        ),
    ]
    return section


def behaviour_section(series: Tables, measures: Sequence[str], summary: Mapping[str, Any] | None) -> Section:
    section = Section("Behaviour", [] if measures else ["The model has no measures to compare."])
    if summary and "consistency" in summary:
        subject = SUBJECTS[summary["consistency"]["of"]]
        section.notes.append(
            f"Consistency is 100% less the mean relative difference of {subject}. "
            "Its noise floor is the same between plain runs of different seeds."
        )
    for name in measures:
        curves = aligned(series, name)
        caption = f"{name} with abstraction and without, as Figure 12 of Sarraf Shirazi et al."
        section.charts.append(arms_chart(curves, ARMS[:2], name, "", caption))
        ax = new_chart(f"{name}: what abstraction changed", "step")
        ax.axhline(0, color=LOOKS["off"][1], linewidth=0.8)
        band(ax, curves["on"] - curves["off"], *LOOKS["on"])
        section.charts.append(
            finish(ax, "With minus without, paired by seed. A band that holds 0 shows no clear change.")
        )
    if summary and measures:
        rows = [
            [
                name,
                label,
                *(number(both[key][side]) for side in ("on", "off", "difference")),
                interval(both[key]),
                both[key].get("verdict", "–"),
            ]
            for name, both in summary["measures"].items()
            for key, label in (("last", "last value"), ("mean", "curve mean"))
        ]
        head = ["measure", "", "with", "without", "difference", "95% interval", "verdict"]
        section.listings.append(Listing("What abstraction cost in accuracy", head, rows))
    return section


def validation_section(series: Tables, measures: Sequence[str]) -> Section:
    if "unvalidated" not in series:
        how = "With “schedule: fixed”, holon compare --unvalidated adds runs in which no body is tested."
        return Section("Validation", [f"{how} With them, this shows Figure 13 of Sarraf Shirazi et al."])
    caption = "with and without validation, as Figure 13 of Sarraf Shirazi et al."
    charts = [arms_chart(aligned(series, name), ARMS, name, "", f"{name} {caption}") for name in measures]
    note = "Without validation, a meta-agent is never tested, and stays even when it has stopped being true."
    return Section("Validation", [note], charts)
