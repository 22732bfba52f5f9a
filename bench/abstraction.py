"""Bodies against the same engine without them. Long runs go side by side, and so meet the same load."""

import csv
import hashlib
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from bench.harness import (
    Benchmark,
    BenchmarkError,
    Setup,
    Timing,
    cores,
    example,
    print_ratio,
    print_timings,
    require_same_measures,
    run_holon,
    side_by_side,
    take_turns,
)

AGENTS = 1_000_000
VESSEL_AGENTS = 200_000
SUBSUMED_SHARE = 0.9
MARGIN = 0.05
TURNS = 9


@dataclass(frozen=True)
class Course:
    """A run, as its series and timing files tell it. The seconds are those since the row before."""

    rows: Sequence[dict[str, float]]
    phases: dict[str, float]

    def first_row_mostly_subsumed(self) -> int:
        for index, row in enumerate(self.rows):
            if row["subsumed"] >= SUBSUMED_SHARE * row["agents"]:
                return index
        raise BenchmarkError(f"no more than {self.rows[-1]['subsumed']:,.0f} agents were subsumed")

    def first_row_of_last_quarter(self) -> int:
        return 3 * (len(self.rows) - 1) // 4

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
    setup: Setup,
    model: Path,
    options: Sequence[str],
    measures: Sequence[str],
    repeats: int,
    first_row: Callable[[Course], int] = lambda _: 0,
) -> None:
    """Time the steps after the row that is chosen in the run with abstraction."""
    timings: dict[str, list[Timing]] = {"off": [], "on": []}
    for _ in range(repeats):
        off, on = side_by_side(partial(follow, setup, model, state, options) for state in timings)
        first = first_row(on)
        timings["off"].append(off.after(first))
        timings["on"].append(on.after(first))
    print(f"  steps {on.rows[first]['step']:.0f} to {on.rows[-1]['step']:.0f}")
    print_timings(timings, ["subsumed", *measures])
    require_same_measures(timings["on"][-1], timings["off"][-1], measures, MARGIN)
    print_ratio("abstraction runs at {}x the speed of none", timings["off"], timings["on"])
    for name, course in ("off", off), ("on", on):
        phases = ", ".join(
            f"{phase} {seconds:.1f}" for phase, seconds in course.phases.items() if seconds >= 0.05
        )
        print(f"  seconds in the whole of the last run, {name}: {phases}", flush=True)


def variant(name: str, *changes: tuple[str, str]) -> str:
    """The text of an example, with each old part replaced by a new one."""
    text = example(name).read_text()
    for old, new in changes:
        if old not in text:
            raise BenchmarkError(f"{example(name)} no longer has '{old}'")
        text = text.replace(old, new)
    return text


def relaxed_packing(setup: Setup) -> Path:
    """The example's own cells at rest. Inertia gets them there in a hundredth of the steps."""
    steps = 10_000
    text = variant(
        "plaque",
        ("step: 0.01", "step: 0.05"),
        ("contacts:", "motion: {dynamics: inertial}\ncontacts:"),
        ("    radius:", "    drag: 0.05\n    radius:"),
    )
    folder = setup.cache / f"plaque-{hashlib.sha256(text.encode()).hexdigest()[:12]}"
    snapshot = folder / f"snapshots/step-{steps:010}.h5"
    if not snapshot.exists():
        print(f"  relaxing the packing, which is kept in {folder}", flush=True)
        setup.cache.mkdir(parents=True, exist_ok=True)
        model = folder.with_suffix(".yaml")
        model.write_text(text)
        options = ["--set", f"agents={AGENTS}", "--set", "foci=0", "--steps", str(steps), "--overwrite"]
        options += ["--abstraction", "off", "--checkpoint-every", "0"]
        run_holon(setup, cores(), model, folder, options)
    return snapshot


def run_plaque(setup: Setup) -> None:
    print(f"plaque: {AGENTS:,} cells, the whole run from a relaxed packing, once", flush=True)
    options = ["--set", f"agents={AGENTS}", "--set", f"start={relaxed_packing(setup)}"]
    compare(setup, example("plaque"), options, ["infected"], 1)


def run_aggregation(setup: Setup) -> None:
    print(f"aggregation: {AGENTS:,} agents, once {SUBSUMED_SHARE:.0%} are subsumed", flush=True)
    options, measures = ["--set", f"agents={AGENTS}"], ["bound", "cluster_size"]
    compare(setup, example("aggregation"), options, measures, setup.repeats, Course.first_row_mostly_subsumed)


def run_vessel(setup: Setup) -> None:
    print(f"vessel: {VESSEL_AGENTS:,} agents, the last quarter", flush=True)
    options, measures = ["--set", f"agents={VESSEL_AGENTS}"], ["clot", "activated"]
    compare(setup, example("vessel"), options, measures, setup.repeats, Course.first_row_of_last_quarter)


def time_whole(setup: Setup, model: Path, abstraction: str, options: Sequence[str]) -> Timing:
    """An agent-step here is a step, since some models start with no agents."""
    rows = follow(setup, model, abstraction, options).rows
    return Timing(sum(row["step_seconds"] for row in rows), int(rows[-1]["step"]), rows[-1])


def run_overhead(setup: Setup) -> None:
    print(f"overhead: whole runs of small models, and of those where little rests, over {TURNS} turns")
    restless = ("    rules:\n", "    rules:\n      - do: random_walk(0.1)\n")
    variants = {
        "spheres": example("spheres").read_text() + "observers: {adhesion: {}}\n",
        "restless plaque": variant("plaque", restless),
        "coagulation": variant("coagulation", (", schedule: fixed", "")),
    }
    runs = {
        "spheres": ["--set", "cells=24", "--steps", "2000"],
        "restless plaque": ["--steps", "3000"],
        "coagulation": [],
        "plaque": [],
        "aggregation": ["--set", "agents=10000"],
        "vessel": ["--set", "agents=10000"],
        "thrombus": [],
        "spheroid": [],
    }
    with tempfile.TemporaryDirectory(prefix="holon-bench-") as folder:
        for name, options in runs.items():
            model = Path(folder, "variant.yaml") if name in variants else example(name)
            if name in variants:
                model.write_text(variants[name])
            sides = {state: partial(time_whole, setup, model, state, options) for state in ("off", "on")}
            timings = take_turns(sides, TURNS)
            print_ratio(f"{name}: abstraction runs at {{}}x the speed of none", timings["off"], timings["on"])


PLAQUE = Benchmark(run_plaque)
AGGREGATION = Benchmark(run_aggregation)
VESSEL = Benchmark(run_vessel)
OVERHEAD = Benchmark(run_overhead)
