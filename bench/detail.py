"""The sharing observer on its defaults; and the two tables of Navarro, Corruble, Flacher and Zucker."""

import csv
import re
import tempfile
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import zip_longest
from pathlib import Path
from statistics import fmean, geometric_mean

from bench.harness import (
    ROOT,
    Benchmark,
    Setup,
    Timing,
    example,
    print_ratio,
    print_timings,
    require_same_measures,
    run_holon,
    side_by_side,
    take_turns,
)

SIZES = (5, 10, 15, 20, 25)

# What each example's observer needs for the paper's method.
FIXED_SCHEDULES = {
    "subway": """
    schedule: fixed
    every: 10
    distance: 6
    classes:
      emotions: {of: [stress, fear, anger], difference: 0.2}
      skills: {of: handy, by: max}
""",
    "city": """
    schedule: fixed
    every: 50
    distance: 20
    classes:
      emotions: {of: [stress, fear, anger, joy], difference: 0.5}
      traits: {of: [temper, sociability, courage], difference: 1.5}
      skills: {of: handy, by: max}
""",
}
# The paper's figures, by the largest group size.
PAPER_SUBWAY = {
    (100, "macro"): ((2.8, 3.6, 3.9, 4.3, 4.5), (53.1, 58.3, 59.9, 61.2, 61.7),
                     (98.0, 97.6, 95.4, 92.3, 91.8)),
    (100, "meso"): ((2.1, 2.3, 2.3, 2.4, 2.6), (10.8, 11.9, 13.1, 13.2, 13.7),
                    (98.8, 97.2, 98.1, 97.6, 97.3)),
    (300, "macro"): ((3.6, 4.7, 5.1, 5.4, 5.4), (69.9, 74.5, 76.4, 77.5, 77.4),
                     (92.6, 90.7, 88.0, 87.4, 87.4)),
    (300, "meso"): ((1.7, 1.9, 1.9, 1.9, 1.9), (7.6, 9.5, 9.9, 10.1, 10.0),
                    (98.9, 98.7, 98.8, 99.1, 98.8)),
    (500, "macro"): ((3.5, 4.0, 4.4, 4.6, 4.7), (71.1, 74.0, 76.1, 76.3, 76.3),
                     (78.0, 80.1, 78.4, 81.8, 77.3)),
    (500, "meso"): ((1.5, 1.6, 1.7, 1.7, 1.8), (4.8, 7.0, 7.5, 7.6, 7.8),
                    (98.7, 98.9, 98.7, 98.7, 98.6)),
    (1000, "macro"): ((3.6, 4.3, 4.5, 4.6, 4.7), (71.4, 74.6, 74.7, 73.9, 75.4),
                      (76.3, 77.8, 75.4, 78.1, 74.7)),
    (1000, "meso"): ((1.1, 1.3, 1.2, 1.3, 1.4), (2.0, 3.6, 2.9, 3.7, 3.9),
                     (99.3, 99.5, 99.4, 99.0, 99.1)),
}  # fmt: skip
PAPER_CITY = {
    "macro": ((5.0, 9.2, 12.5, 13.7, 14.1), (69.0, 73.4, 77.7, 81.7, 82.8)),
    "meso 01": ((4.9, 9.5, 12.1, 13.4, 13.7), (18.2, 24.7, 30.9, 32.8, 33.2)),
    "meso 02": ((4.9, 9.4, 12.4, 13.4, 13.9), (31.3, 36.4, 40.0, 42.2, 42.5)),
}
CITY_SETTINGS: Mapping[str, Mapping[str, object]] = {
    "macro": {"detail": "macro"},
    "meso 01": {"detail": "meso", "planning_threshold": 3},
    "meso 02": {"detail": "meso"},
}
MICRO: Mapping[str, object] = {"detail": "micro"}
FIGURES = ("group size", "gain %", "consistency", "noise floor")
MIND = ("needs", "emotion", "decision", "planning")
CITY_STEPS = 1200
SEEDS = 10


@dataclass(frozen=True)
class Outcome:
    seconds: float
    mind_seconds: float  # with the observer's own
    group_size: float
    uses: Sequence[Sequence[float]]  # by object, and then by row of the series


def read_rows(path: Path) -> list[dict[str, float]]:
    rows = csv.DictReader(path.read_text().splitlines())
    return [{name: float(cell) for name, cell in row.items()} for row in rows]


def mean_group_size(series: Sequence[Mapping[str, float]]) -> float:
    """Agents over entities in the second half of a run, where one that is alone is an entity."""
    rows = series[len(series) // 2 :]
    agents = sum(row["agents"] for row in rows)
    return agents / (agents - sum(row["subsumed"] - row["meta_agents"] for row in rows))


def paper_model(name: str) -> str:
    """The example on the fixed schedule, with a measure for the uses of each of its objects."""
    text = example(name).read_text().replace("\n  sharing:\n", f"\n  sharing:{FIXED_SCHEDULES[name]}")
    added = "".join(f"  uses_{thing}: {thing}.uses\n" for thing in re.findall(r"(\w+)\.uses", text))
    return text.replace("\nmeasures:\n", f"\nmeasures:\n{added}")


def run_once(setup: Setup, name: str, options: Sequence[str], parameters: Mapping[str, object]) -> Outcome:
    flags = [word for key, value in parameters.items() for word in ("--set", f"{key}={value}")]
    flags += [*options, "--snapshot-every", "0", "--checkpoint-every", "0"]
    with tempfile.TemporaryDirectory(prefix="holon-bench-") as out:
        model = Path(out, "model.yaml")
        model.write_text(paper_model(name))
        summary = run_holon(setup, 1, model, Path(out, "run"), flags)
        series = read_rows(Path(out, "run/series.csv"))
    return Outcome(
        summary["step_seconds"],
        sum(summary["process_seconds"][process] for process in MIND) + summary["seconds"]["observer"],
        mean_group_size(series),
        [[row[column] for row in series] for column in series[0] if column.startswith("uses_")],
    )


def run_seeds(
    setup: Setup, name: str, options: Sequence[str], variants: Sequence[Mapping[str, object]]
) -> list[list[Outcome]]:
    """By variant, and then by seed. One seed's runs follow each other, so all meet the same load."""
    outcomes = side_by_side(
        partial(run_once, setup, name, [*options, "--seed", str(seed)], parameters)
        for seed in range(1, SEEDS + 1)
        for parameters in variants
    )
    return [outcomes[i :: len(variants)] for i in range(len(variants))]


def consistency(plain: Sequence[Outcome], others: Sequence[Outcome]) -> float:
    """As holon compare has it. That would repeat the plain runs for every row of a table."""
    departures = (
        fmean(
            sum(abs(a - b) for a, b in zip(expected, found, strict=True)) / sum(expected)
            for expected, found in zip(reference.uses, other.uses, strict=True)
            if any(expected)
        )
        for reference, other in zip(plain, others, strict=True)
    )
    return 100 * (1 - fmean(departures))


def saving(plain: Iterable[float], other: Iterable[float]) -> float:
    return 100 * (1 - geometric_mean(b / a for a, b in zip(plain, other, strict=True)))


def print_row(*cells: object) -> None:
    print("  " + "".join(f"{cell:>14}" for cell in cells), flush=True)


def figures(plain: list[Outcome], runs: list[Outcome], papers: Iterable[float]) -> list[str]:
    ours = (
        fmean(run.group_size for run in runs),
        saving((run.seconds for run in plain), (run.seconds for run in runs)),
        consistency(plain, runs),
        consistency(plain, plain[1:] + plain[:1]),
    )
    return [f"{a:.1f}" + ("" if b is None else f" ({b:.1f})") for a, b in zip_longest(ours, papers)]


def run_subway(setup: Setup) -> None:
    print(f"subway: {SEEDS} seeds; in brackets, the paper's Table 1")
    print_row("agents", "detail", "largest", *FIGURES)
    rows = [(detail, i) for detail in ("macro", "meso") for i in range(len(SIZES))]
    variants = [MICRO, *({"detail": detail, "largest": SIZES[i]} for detail, i in rows)]
    for agents in sorted({agents for agents, _ in PAPER_SUBWAY}):
        plain, *others = run_seeds(setup, "subway", ["--set", f"agents={agents}"], variants)
        for (detail, i), runs in zip(rows, others, strict=True):
            papers = (column[i] for column in PAPER_SUBWAY[agents, detail])
            print_row(agents, detail, SIZES[i], *figures(plain, runs, papers))


def run_city(setup: Setup) -> None:
    print(f"city: 10,000 agents, {CITY_STEPS:,} steps, {SEEDS} seeds; in brackets, the paper's Table 2")
    print_row("detail", "largest", *FIGURES, "mind saved %")
    rows = [(detail, i) for detail in PAPER_CITY for i in range(len(SIZES))]
    variants = [MICRO, *(dict(CITY_SETTINGS[detail], largest=SIZES[i]) for detail, i in rows)]
    plain, *others = run_seeds(setup, "city", ["--steps", str(CITY_STEPS)], variants)
    for (detail, i), runs in zip(rows, others, strict=True):
        removed = saving((run.mind_seconds for run in plain), (run.mind_seconds for run in runs))
        papers = (column[i] for column in PAPER_CITY[detail])
        print_row(detail, SIZES[i], *figures(plain, runs, papers), f"{removed:.1f}")
    share = fmean(run.mind_seconds / run.seconds for run in plain)
    print(f"  The mind ({', '.join(MIND)}) takes {share:.1%} of a step at micro detail")


def run(setup: Setup) -> None:
    run_subway(setup)
    run_city(setup)


def time_model(setup: Setup, model: Path, options: Sequence[str]) -> Timing:
    with tempfile.TemporaryDirectory(prefix="holon-bench-") as out:
        flags = [*options, "--snapshot-every", "0", "--checkpoint-every", "0"]
        summary = run_holon(setup, 1, model, Path(out), flags)
    return Timing(summary["step_seconds"], summary["agent_steps"], summary["measures"])


def run_defaults(setup: Setup) -> None:
    for model, agents, steps, measures in (
        (ROOT / "bench/households.yaml", 20_000, 520, ("installations", "keen", "dissent")),
        (example("city"), 10_000, 600, ("stressed", "pace")),
        (example("subway"), 10_000, 600, ("uses", "stressed")),
    ):
        print(f"{model.stem}: {agents:,} agents, {steps} steps")
        options = ["--set", f"agents={agents}", "--steps", str(steps), "--abstraction"]
        programs = {side: partial(time_model, setup, model, [*options, side]) for side in ("off", "on")}
        timings = take_turns(programs, setup.repeats)
        print_timings(timings, measures)
        require_same_measures(timings["on"][-1], timings["off"][-1], measures, 0.05)
        print_ratio("Sharing runs at {}x the speed of the plain run", timings["off"], timings["on"])


BENCHMARK = Benchmark(run)
SHARING = Benchmark(run_defaults)
