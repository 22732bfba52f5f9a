"""Whole models against the released program. Both programs run the release's own text of each example."""

import statistics
import subprocess
import tempfile
from dataclasses import replace
from functools import partial
from pathlib import Path

from bench.against import CannotRun, Ratio, take_fair_turns, time_workload
from bench.earlier import Commit
from bench.harness import ROOT, Benchmark, BenchmarkError, Setup, cores
from bench.workloads import Workload

RELEASE = "96e0fcd"
ROW = "  {:<34}{:>5}{:>11}{:>9}{:>8}  {}"


def vessels(examples: Path) -> dict[str, Workload]:
    """To the model's own last step, with set-up and measures."""
    whole = Workload(examples / "vessel.yaml", 3420, {"agents": 200_000}, writes=("set_up", "measures"))
    return {
        "vessel, 200,000": whole,
        "vessel, without abstraction": replace(whole, options=("--abstraction", "off")),
    }


def others(examples: Path) -> dict[str, Workload]:
    spheres = {
        f"spheres, {cells**3:,}, on {ranks}": Workload(
            examples / "spheres.yaml", 200, {"cells": cells}, ranks
        )
        for cells in (64, 128)
        for ranks in (1, 2)
    }
    return spheres | {
        "tissue, 31,300": Workload(ROOT / "bench/tissue.yaml", 300),
        "town, 100,000": Workload(examples / "town.yaml", 300, {"agents": 100_000}, 2),
        "museum, 1,000 times": Workload(examples / "museum.yaml", 300, {"scale": 1000}, 2),
        "city, 10,000, micro": Workload(examples / "city.yaml", 600, {"detail": "micro"}),
    }


def print_row(name: str, workload: Workload, now: Setup, then: Setup) -> None:
    programs = {
        side: partial(time_workload, setup, workload) for side, setup in (("now", now), ("then", then))
    }
    try:
        outcomes = take_fair_turns(programs, now.repeats)
    except CannotRun as failure:
        raise BenchmarkError(f"{name} failed ({failure.side}): {failure}") from None
    before, after = ([run.seconds for run in outcomes[side]] for side in ("then", "now"))
    turns = [a / b for a, b in zip(before, after, strict=True)]
    figures = (statistics.median(before), statistics.median(after), Ratio.of(before, after).mean)
    spread = f"{min(turns):.2f} to {max(turns):.2f}"
    print(ROW.format(name, workload.ranks, *(f"{figure:.2f}" for figure in figures), spread), flush=True)


def run(of_vessels: bool, setup: Setup) -> None:
    print(f"release: the working tree against {RELEASE}", flush=True)
    try:
        release = Commit.find(ROOT, RELEASE)
    except BenchmarkError:
        print("  skipped: the release is built from the project's history, and this is no clone of it")
        return
    earlier = replace(setup, holon=release.build(setup.cache, setup.holon.parent))
    print(ROW.format("", "ranks", "release s", "now s", "speed", "over the turns"))
    with tempfile.TemporaryDirectory(prefix="holon-bench-") as folder:
        archive = subprocess.check_output(["git", "-C", ROOT, "archive", release.hash, "examples"])
        subprocess.run(["tar", "--extract", "--directory", folder], input=archive, check=True)
        for name, workload in (vessels if of_vessels else others)(Path(folder, "examples")).items():
            print_row(name, replace(workload, ranks=min(workload.ranks, cores())), setup, earlier)


# The release reads tables with libcsv.
PACKAGES = ("git", "libcsv-dev")
BENCHMARK = Benchmark(partial(run, False), debian_packages=PACKAGES)
VESSEL = Benchmark(partial(run, True), debian_packages=PACKAGES)
