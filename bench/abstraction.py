"""Abstraction against the same engine without it. The two run at once, and so meet the same load."""

import csv
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from bench.harness import (
    Benchmark,
    BenchmarkError,
    Setup,
    Timing,
    example,
    print_ratio,
    print_timings,
    run_holon,
    side_by_side,
)

AGENTS = 1_000_000
SUBSUMED_SHARE = 0.9


@dataclass(frozen=True)
class Course:
    """A run, as its series and timing files tell it. The seconds are those since the row before."""

    rows: Sequence[dict[str, float]]
    phases: dict[str, float]

    def first_row_with_subsumed(self, share: float) -> int:
        for index, row in enumerate(self.rows):
            if row["subsumed"] >= share * row["agents"]:
                return index
        raise BenchmarkError(f"no more than {self.rows[-1]['subsumed']:,.0f} agents were subsumed")

    def after(self, first: int) -> Timing:
        """Both runs count the agents asked for, so that their times compare as they stand."""
        steps = int(self.rows[-1]["step"] - self.rows[first]["step"])
        seconds = sum(row["step_seconds"] for row in self.rows[first + 1 :])
        return Timing(seconds, steps * int(self.rows[0]["agents"]), self.rows[-1])


def follow(setup: Setup, model: Path, abstraction: str, options: Sequence[str]) -> Course:
    with tempfile.TemporaryDirectory(prefix="holon-bench-") as out:
        options = [*options, "--abstraction", abstraction, "--snapshot-every", "0", "--checkpoint-every", "0"]
        summary = run_holon(setup, 1, model, Path(out), options)
        series, timing = (Path(out, name).read_text().splitlines() for name in ("series.csv", "timing.csv"))
    rows = zip(csv.DictReader(series), csv.DictReader(timing), strict=True)
    return Course(
        [{name: float(text) for name, text in (a | b).items()} for a, b in rows], summary["seconds"]
    )


def compare(
    setup: Setup, model: Path, options: Sequence[str], measures: Sequence[str], share: float, repeats: int
) -> None:
    """Time the steps after this share of the agents is subsumed."""
    timings: dict[str, list[Timing]] = {"off": [], "on": []}
    for _ in range(repeats):
        off, on = side_by_side(partial(follow, setup, model, state, options) for state in timings)
        first = on.first_row_with_subsumed(share)
        timings["off"].append(off.after(first))
        timings["on"].append(on.after(first))
    print(f"  steps {on.rows[first]['step']:.0f} to {on.rows[-1]['step']:.0f}")
    print_timings(timings, ["subsumed", *measures])
    print_ratio("abstraction runs at {}x the speed of none", timings["off"], timings["on"])
    for measure in measures:
        print(f"  {measure} ends {on.rows[-1][measure] / off.rows[-1][measure] - 1:+.1%} from that without")
    for name, course in ("off", off), ("on", on):
        phases = ", ".join(
            f"{phase} {seconds:.1f}" for phase, seconds in course.phases.items() if seconds >= 0.05
        )
        print(f"  seconds in the whole of the last run, {name}: {phases}", flush=True)


def run_unstuck(setup: Setup) -> None:
    print("unstuck: 262,144 spheres, which never stick, under an observer", flush=True)
    with tempfile.TemporaryDirectory(prefix="holon-bench-") as folder:
        model = Path(folder, "watched.yaml")
        model.write_text(example("spheres").read_text() + "observers: {adhesion: {}}\n")
        compare(setup, model, ["--set", "cells=64", "--steps", "1000"], ["pressure"], 0, setup.repeats)


def run_aggregation(setup: Setup) -> None:
    print(f"aggregation: {AGENTS:,} agents, once {SUBSUMED_SHARE:.0%} are subsumed", flush=True)
    options = ["--set", f"agents={AGENTS}"]
    compare(setup, example("aggregation"), options, ["bound", "cluster_size"], SUBSUMED_SHARE, setup.repeats)


def run_vessel(setup: Setup) -> None:
    print(f"vessel: {AGENTS:,} agents, the whole run, once", flush=True)
    compare(setup, example("vessel"), ["--set", f"agents={AGENTS}"], ["clot"], 0, 1)


UNSTUCK = Benchmark(run_unstuck)
AGGREGATION = Benchmark(run_aggregation)
VESSEL = Benchmark(run_vessel)
