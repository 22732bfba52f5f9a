"""The report on one run."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from .._field_picture import draw_field
from .._files import numbered
from .._fluid_picture import draw_fluid
from .._lineage import MOTHER, Lineage
from .._picture import BY_META_AGENT, BY_RANK, GREY, PALETTE, aspect, draw, palette_colors
from .._run import TOTALS, Run
from .._snapshot import Snapshot
from .._substance_picture import draw_substance
from .charts import WIDTH, curve, finish, legend_below, milliseconds_per_step, new_chart, stretch_rows
from .evidence import evidence_section
from .page import Chart, Listing, Page, Section, counted, duration, number, provenance_section
from .tables import table_chart
from .tree import tree_chart

OUTSIDE_STEPS = ("set_up", "measures", "output", "checkpoints")
HEADLINE_MEASURES = 3
STRIP_PICTURES = 4
CATEGORY_PICTURES = 3
LISTED_META_AGENTS = 8
CLONES_SHOWN, CLONE_MOMENTS = 8, 100


def run_page(run: Run) -> Page:
    record, summary, series = run.provenance, run.summary, run.series
    states = list(run._states().values())
    placed = [state for state in states if "position" in state.agents.columns]
    is_placeless = bool(states) and len(states[-1].size) == 0
    soaked = next((state for state in reversed(states) if state.substances), None)
    tiled = next((state for state in reversed(placed) if state.patches), None)
    flowing = next((state for state in reversed(states) if state.has_fluid), None)
    sections = [
        measures_section(run, series),
        *([] if is_placeless else [state_section(placed)]),
        *([fields_section(states[-1])] if states and states[-1].fields else []),
        *([patches_section(tiled)] if tiled else []),
        *([fluid_section(flowing)] if flowing else []),
        *([substances_section(soaked)] if soaked else []),
        *([lineage_section(run.lineage())] if has_lineage(run) else []),
        abstraction_section(series, states[-1] if states else None),
        *([evidence_section(evidence)] if (evidence := run.evidence) else []),
        partition_section(states[-1] if is_placeless else placed[-1] if placed else None, summary),
        time_section(run, summary),
        provenance_section(record, facts(run, record, summary)),
    ]
    return Page(str(record["model"]), progress(summary), headlines(series, summary), sections)


def progress(summary: Mapping[str, Any] | None) -> str:
    if summary is None:
        return (
            "This run has not finished: it is still going, or it failed. Here is what it has written so far."
        )
    how = (
        "A finished run" if summary.get("finished", True) else "A run that stopped early and can be resumed,"
    )
    abstraction = "on" if summary.get("abstraction") else "off"
    return f"{how} on {counted(summary['ranks'], 'rank')}, with abstraction {abstraction}."


def headlines(series: pd.DataFrame, summary: Mapping[str, Any] | None) -> dict[str, str]:
    if series.empty:
        return {}
    last = series.iloc[-1]
    shown = {"Steps": number(last["step"]), "Agents": number(last["agents"])}
    if last["subsumed"]:
        shown["Subsumed"] = f"{last['subsumed'] / last['agents']:.0%}"
    shown |= {name: number(last[name]) for name in series.columns[len(TOTALS) :][:HEADLINE_MEASURES]}
    return shown | ({"Time in steps": duration(summary["step_seconds"])} if summary else {})


def facts(run: Run, record: Mapping[str, Any], summary: Mapping[str, Any] | None) -> dict[str, Any]:
    ending = {key: summary[key] for key in ("ranks", "checksum") if summary and key in summary}
    return {"seed": record["seed"], **ending, "folder": run.path.resolve()}


def measures_section(run: Run, series: pd.DataFrame) -> Section:
    section = Section("Measures")
    for name in series.columns[len(TOTALS) :] if len(series) else []:
        values = series[name]
        ax = new_chart(name, "time")
        curve(ax, series["time"], values)
        spread = f"from {number(values.min())} to {number(values.max())}"
        section.charts.append(finish(ax, f"{name} ranged {spread}, and was last {number(values.iloc[-1])}."))
    for name in run.tables:
        if len(table := run.measure(name)):
            section.charts.append(table_chart(name, table))
    if not section.charts:
        section.notes.append("None are recorded. The model's “measures” names them.")
    return section


def picture(state: Snapshot, title: str, color: str, caption: str, view: str = "xy") -> Chart:
    ax = new_chart(title, height=0.8 + float(np.clip(3.9 * aspect(state, view), 1.3, 3.6)))
    draw(ax, state, color, view, None)
    return finish(ax, f"Step {state.step:,}: {caption}")


def strip(states: list[Snapshot]) -> Chart:
    first = 0 if len(states[0].agents) else 1
    chosen = np.linspace(first, len(states) - 1, min(len(states) - first, STRIP_PICTURES)).round().astype(int)
    height = 0.5 + float(np.clip(2.7 * aspect(states[0], "xy"), 0.6, 3.2))
    figure = Figure((2.06 * WIDTH, height), layout="constrained")
    for ax, index in zip(figure.subplots(1, len(chosen)), chosen, strict=True):
        draw(ax, states[index], "type", "xy", None)
        ax.get_legend().remove()
        ax.set(title=f"Step {states[index].step:,}", xlabel="", ylabel="", xticks=[], yticks=[])
        ax.spines[:].set_visible(True)
        ax.spines[:].set_color("#dde2e8")
    return finish(ax, "The course of the run, by type.")


def state_section(states: list[Snapshot]) -> Section:
    if not states:
        return Section(
            "State", ["There is no snapshot with positions to draw. --snapshot-every N writes some."]
        )
    last = states[-1]
    charts = [picture(last, "Agents", "type", f"{counted(len(last.agents), 'agent')}, by type.")]
    for column in list(last.agents.labels)[:CATEGORY_PICTURES]:
        charts.append(picture(last, column, column, f"the same, by {column}."))
    if len(last.size) == 3:
        charts.append(picture(last, "Agents, from the side", "type", "the same, seen along y.", "xz"))
    else:
        charts.append(density_chart(last))
    return Section("State", charts=charts + ([strip(states)] if len(states) > 2 else []))


def patches_section(state: Snapshot) -> Section:
    section = Section("Patches")
    where = "" if len(state.size) == 2 else " half way up"
    for name in state.patches:
        ax = new_chart(name, height=0.8 + float(np.clip(3.9 * aspect(state, "xy"), 1.3, 3.6)))
        draw(ax, state, "type", "xy", None, patches=name)
        section.charts.append(
            finish(ax, f"Step {state.step:,}: {name} on the patches{where}, under the agents.")
        )
    return section


def fields_section(state: Snapshot) -> Section:
    section = Section("Fields")
    for name in state.fields:
        ax = new_chart(name, height=0.8 + float(np.clip(3.9 * aspect(state, "xy"), 1.3, 3.6)))
        draw_field(ax, state, name, "xy")
        section.charts.append(
            finish(ax, f"Step {state.step:,}: {name} on {counted(len(state.sites), 'site')}.")
        )
    return section


def fluid_section(state: Snapshot) -> Section:
    """A volume is cut across its shortest side."""
    section = Section("Fluid")
    third = "xyz"[2 - int(np.argmin(state.size[::-1]))] if len(state.size) == 3 else "z"
    view = "xyz".replace(third, "")
    for column in ("speed", "pressure", "shear_rate"):
        name = column.replace("_", " ")
        ax = new_chart(name, height=0.8 + float(np.clip(3.9 * aspect(state, view), 1.3, 3.6)))
        at = draw_fluid(ax, state, column, view, None)
        where = "" if at is None else f", at {third} = {at:.4g}"
        section.charts.append(finish(ax, f"Step {state.step:,}: the fluid's {name}{where}."))
    return section


def substances_section(state: Snapshot) -> Section:
    section = Section("Substances")
    planes = {"xy": ""} if len(state.size) == 2 else {"xy": ", half way up", "xz": ", half way along y"}
    for name in state.substances:
        for view, where in planes.items():
            ax = new_chart(name, height=0.8 + float(np.clip(3.9 * aspect(state, view), 1.3, 3.6)))
            draw_substance(ax, state, name, view, None)
            section.charts.append(finish(ax, f"Step {state.step:,}: the concentration of {name}{where}."))
    return section


def has_lineage(run: Run) -> bool:
    """Without a log, nothing tells when the clones shrank."""
    return bool(numbered(run.path / "log", "step-", ".h5")) and MOTHER in run.births.columns


def lineage_section(lineage: Lineage) -> Section:
    last = lineage.clone_sizes()
    shown = last.index[:CLONES_SHOWN]
    steps = np.unique(np.linspace(0, lineage.last_step, CLONE_MOMENTS).astype(int))
    sizes = np.array([[*(then := lineage.clone_sizes(step)).loc[shown], then.sum()] for step in steps]).T
    sizes[-1] -= sizes[:-1].sum(axis=0)
    ax = new_chart("Clones", "step", "agents")
    ax.stackplot(steps, sizes, colors=[*PALETTE[: len(shown)], GREY])
    ax.margins(x=0)
    note = (
        f"{counted(len(lineage), 'agent')} lived, in the clones of {counted(len(last), 'founder')}. "
        f"The clones of {np.count_nonzero(last):,} were alive at step {lineage.last_step:,}."
    )
    caption = "A colour for each of the clones that ended largest, and grey for any others."
    return Section("Lineage", [note], [finish(ax, caption)])


def density_chart(state: Snapshot) -> Chart:
    # About ten agents to a cell, or the picture is noise.
    side = np.sqrt(state.size.prod() * 10 / max(len(state.agents), 10))
    grid = state.density((state.size / side).round().clip(1, 128).astype(int).tolist())
    ax = new_chart("Density", "x", "y", 0.8 + float(np.clip(3.9 * aspect(state, "xy"), 1.3, 3.6)))
    ax.grid(False)
    cells = ax.pcolormesh(*grid.edges, grid.values.T, cmap="Blues", vmin=0)
    ax.set_aspect("equal")
    ax.figure.colorbar(cells, cax=ax.inset_axes((1.03, 0, 0.04, 1)))
    return finish(ax, f"Step {state.step:,}: agents per unit of area.")


def abstraction_section(series: pd.DataFrame, state: Snapshot | None) -> Section:
    ax = new_chart("Agents and meta-agents", "time")
    curve(ax, series["time"], series["agents"], "all agents")
    if not series["meta_agents"].any():
        return Section("Agents and meta-agents", charts=[finish(ax, "No meta-agent formed.")])
    curve(ax, series["time"], series["agents"] - series["subsumed"], "free agents")
    curve(ax, series["time"], series["meta_agents"], "meta-agents")
    legend_below(ax)
    caption = "Free agents are in no meta-agent. Nested meta-agents are counted too."
    section = Section("Agents and meta-agents", charts=[finish(ax, caption)])
    if state and len(state.meta_agents):
        hierarchy = state.hierarchy()
        section.charts.append(tree_chart(hierarchy))
        if {"parent", "position"} <= set(state.agents.columns):
            caption = "a colour for each top-level meta-agent, as in the hierarchy."
            section.charts.append(picture(state, "Meta-agents", BY_META_AGENT, caption))
        rows = []
        for root in hierarchy.roots[:LISTED_META_AGENTS]:
            tree = hierarchy.table[hierarchy.table["top"] == np.uint64(root)].sort_values("depth")
            size, confidence = tree["size"].iloc[0], tree["confidence"].iloc[0]
            rows.append([str(root), number(size), number(len(tree) - 1), f"{confidence:.2f}"])
        head = ["id", "agents", "nested", "confidence"]
        section.listings.append(Listing("The largest top-level meta-agents", head, rows))
    return section


def partition_section(state: Snapshot | None, summary: Mapping[str, Any] | None) -> Section:
    rows = state._attributes["rank_rows"] if state else None
    if state is None or rows is None:
        return Section("Partition", ["Only a snapshot with positions shows the partition."])
    if len(rows) == 1:
        return Section(
            "Partition", ["One rank held the whole space." if len(state.size) else "One rank held all."]
        )
    ax = new_chart("Agents on each rank", "rank")
    ax.bar(np.arange(len(rows)), rows, color=palette_colors(np.arange(len(rows))))
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    ax.grid(False, axis="x")
    caption = (
        f"The fullest has {rows.max() / (rows.mean() or 1):.2f} times the mean. Ranks share work, not agents."
    )
    if len(state.size) == 0:
        share = (summary or {}).get("cut_share")
        notes = [] if share is None else [f"The last cut left {share:.0%} of the meetings between ranks."]
        return Section("Partition", notes, [finish(ax, caption)])
    section = Section(
        "Partition", charts=[picture(state, "Ranks", BY_RANK, "who held each agent."), finish(ax, caption)]
    )
    if summary and {"rebalances", "spanning_meta_agents"} <= summary.keys():
        note = f"Space was shared out anew {counted(summary['rebalances'], 'time')}."
        if summary["meta_agents"]:
            note += f" At the end, {counted(summary['spanning_meta_agents'], 'meta-agent')} spanned ranks."
        section.notes.append(note)
    return section


def time_section(run: Run, summary: Mapping[str, Any] | None) -> Section:
    section = Section("Where the time went")
    if summary and summary.get("seconds"):
        seconds = pd.Series(summary["seconds"]).sort_values()
        ax = new_chart("Time by phase", "seconds")
        colors = ["#9aa5b1" if name in OUTSIDE_STEPS else PALETTE[0] for name in seconds.index]
        bars = ax.barh([name.replace("_", "-") for name in seconds.index], seconds, color=colors)
        ax.bar_label(bars, [f"{part / (seconds.sum() or 1):.0%}" for part in seconds], padding=3)
        ax.grid(False, axis="y")
        ax.margins(x=0.1)
        section.charts.append(
            finish(ax, "On rank 0, since the last start or resume. Grey is outside the steps.")
        )
    if (run.path / "timing.csv").exists() and len(timing := run.timing) > 1:
        costs = milliseconds_per_step(timing, stretch_rows(len(timing)))
        ax = new_chart("Time per step", "step", "ms")
        curve(ax, costs.index, costs)
        ax.set_ylim(bottom=0)
        section.charts.append(finish(ax, "Wall time on rank 0, without measures and output."))
    if not section.charts:
        section.notes.append("No timings are recorded yet.")
    return section
