"""The two tables of Navarro, Corruble, Flacher and Zucker, from holon compare on the subway and the city."""

import csv
import json
import statistics
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from bench.harness import Benchmark, Setup, example, mpirun, side_by_side

SIZES = (5, 10, 15, 20, 25)

# The paper's figures, by the largest group size.
PAPER_SUBWAY = {
    (100, "macro"): ((2.8, 3.6, 3.9, 4.3, 4.5), (53.1, 58.3, 59.9, 61.2, 61.7), (98.0, 97.6, 95.4, 92.3, 91.8)),
    (100, "meso"): ((2.1, 2.3, 2.3, 2.4, 2.6), (10.8, 11.9, 13.1, 13.2, 13.7), (98.8, 97.2, 98.1, 97.6, 97.3)),
    (300, "macro"): ((3.6, 4.7, 5.1, 5.4, 5.4), (69.9, 74.5, 76.4, 77.5, 77.4), (92.6, 90.7, 88.0, 87.4, 87.4)),
    (300, "meso"): ((1.7, 1.9, 1.9, 1.9, 1.9), (7.6, 9.5, 9.9, 10.1, 10.0), (98.9, 98.7, 98.8, 99.1, 98.8)),
    (500, "macro"): ((3.5, 4.0, 4.4, 4.6, 4.7), (71.1, 74.0, 76.1, 76.3, 76.3), (78.0, 80.1, 78.4, 81.8, 77.3)),
    (500, "meso"): ((1.5, 1.6, 1.7, 1.7, 1.8), (4.8, 7.0, 7.5, 7.6, 7.8), (98.7, 98.9, 98.7, 98.7, 98.6)),
    (1000, "macro"): ((3.6, 4.3, 4.5, 4.6, 4.7), (71.4, 74.6, 74.7, 73.9, 75.4), (76.3, 77.8, 75.4, 78.1, 74.7)),
    (1000, "meso"): ((1.1, 1.3, 1.2, 1.3, 1.4), (2.0, 3.6, 2.9, 3.7, 3.9), (99.3, 99.5, 99.4, 99.0, 99.1)),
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
MIND = ("needs", "emotion", "decision", "planning")
CITY_STEPS = 1200
SEEDS = 10


@dataclass(frozen=True)
class Cell:
    """One comparison. All but the size are in percent."""

    size: float
    gain: float
    consistency: float
    floor: float
    mind: float  # the share of a plain step
    mind_removed: float  # after the observer's own time is added


def mean_group_size(runs: Sequence[Path]) -> float:
    """Agents over entities in the second half of the runs, where one that is alone is an entity."""
    agents = entities = 0.0
    for run in runs:
        rows = list(csv.DictReader((run / "series.csv").read_text().splitlines()))
        for row in rows[len(rows) // 2 :]:
            agents += float(row["agents"])
            entities += float(row["agents"]) - float(row["subsumed"]) + float(row["meta_agents"])
    return agents / entities


def mind_seconds(summary: Any) -> float:
    return float(sum(summary["process_seconds"][name] for name in MIND) + summary["seconds"]["observer"])


def compare(setup: Setup, name: str, options: Sequence[str], parameters: Mapping[str, object]) -> Cell:
    settings = [word for key, value in parameters.items() for word in ("--set", f"{key}={value}")]
    with tempfile.TemporaryDirectory(prefix="holon-bench-") as out:
        flags = ["--out", out, "--seeds", str(SEEDS), *options, *settings]
        mpirun(1, [setup.holon, "compare", example(name), *flags])
        findings = json.loads(Path(out, "comparison.json").read_text())
        runs = {side: sorted(Path(out).glob(f"seed-*/{side}")) for side in ("off", "on")}
        off, on = ([json.loads((run / "summary.json").read_text()) for run in runs[side]] for side in runs)
        size = mean_group_size(runs["on"])
    return Cell(
        size,
        findings["speed_up"]["time_saved"],
        findings["consistency"]["value"],
        findings["consistency"]["floor"],
        100 * statistics.median(mind_seconds(run) / run["step_seconds"] for run in off),
        100 * statistics.median(1 - mind_seconds(a) / mind_seconds(b) for a, b in zip(on, off, strict=True)),
    )


def print_row(*cells: object) -> None:
    print("  " + "".join(f"{cell:>14}" for cell in cells), flush=True)


def beside(ours: float, papers: float) -> str:
    return f"{ours:.1f} ({papers:.1f})"


def run_subway(setup: Setup) -> None:
    print(f"subway: {SEEDS} seeds; in brackets, the paper's Table 1")
    print_row("agents", "detail", "largest", "group size", "gain %", "consistency", "noise floor")
    for (agents, detail), (sizes, gains, consistencies) in PAPER_SUBWAY.items():
        parameters = ({"agents": agents, "detail": detail, "largest": largest} for largest in SIZES)
        cells = side_by_side(partial(compare, setup, "subway", [], chosen) for chosen in parameters)
        for i, cell in enumerate(cells):
            figures = beside(cell.size, sizes[i]), beside(cell.gain, gains[i])
            consistency = beside(cell.consistency, consistencies[i])
            print_row(agents, detail, SIZES[i], *figures, consistency, f"{cell.floor:.1f}")


def run_city(setup: Setup) -> None:
    print(f"city: 10,000 agents, {CITY_STEPS:,} steps, {SEEDS} seeds; in brackets, the paper's Table 2")
    print_row(
        "detail", "largest", "group size", "gain %", "consistency", "noise floor", "mind %", "of it removed"
    )
    rows = [(detail, i) for detail in PAPER_CITY for i in range(len(SIZES))]
    options = ["--steps", str(CITY_STEPS)]
    cells = side_by_side(
        partial(compare, setup, "city", options, {**CITY_SETTINGS[detail], "largest": SIZES[i]})
        for detail, i in rows
    )
    for (detail, i), cell in zip(rows, cells, strict=True):
        sizes, gains = PAPER_CITY[detail]
        shares = (f"{share:.1f}" for share in (cell.consistency, cell.floor, cell.mind, cell.mind_removed))
        print_row(detail, SIZES[i], beside(cell.size, sizes[i]), beside(cell.gain, gains[i]), *shares)


def run(setup: Setup) -> None:
    run_subway(setup)
    run_city(setup)


BENCHMARK = Benchmark(run)
