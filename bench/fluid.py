"""The lattice Boltzmann solver in an artery, against Palabos and against the memory's bandwidth.

Palabos gets the very cells that holon has fluid in, and only those count on either side. Its walls are plain
bounce-back and it has no openings, while holon's time includes its curved walls and its openings.
"""

import itertools
import shlex
import statistics
import subprocess
import tempfile
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from bench.harness import (
    Benchmark,
    BenchmarkError,
    Setup,
    Timing,
    cores,
    mpirun,
    print_ratio,
    run_holon,
    take_turns,
)

HERE = Path(__file__).parent
MODEL = HERE / "fluid.yaml"
FLAGS = ("-O3", "-march=native", "-DNDEBUG")
PALABOS_FLAGS = ("-std=c++11", "-w", "-DPLB_MPI_PARALLEL", "-DPLB_USE_POSIX")
PALABOS_INCLUDES = ("-I/usr/include/palabos", "-I/usr/include/eigen3")
PRECISIONS = ("float", "double")
BLOCK_WIDTHS = (16, 32, 48, 80, 160, 320)
TRIAL_STEPS, PALABOS_STEPS = 20, 200
# An update reads 19 floats and 18 indices of 32 bits, and writes 19 floats.
BYTES_PER_UPDATE = 4 * (19 + 18 + 19)


def build(*words: str | Path) -> None:
    done = subprocess.run(words, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    if done.returncode != 0:
        raise BenchmarkError(f"{shlex.join(map(str, words))} failed:\n{done.stderr}")


def write_cells(setup: Setup, folder: Path) -> int:
    """Lists holon's fluid cells for Palabos, and returns how many there are."""
    import h5py

    run_holon(setup, 1, MODEL, folder / "lattice", ["--steps", "1", "--checkpoint-every", "0"])
    with h5py.File(max((folder / "lattice/snapshots").glob("*.h5"))) as file:
        cells = file["fluid/cell"][()]
    cells.astype("=u4").tofile(folder / "cells")
    return len(cells)


def time_palabos(folder: Path, ranks: int, precision: str, width: int, steps: int) -> Timing:
    output = mpirun(ranks, [folder / "palabos", folder / "cells", precision, str(width), str(steps)])
    _, seconds, _, updates, _, density = output.split()[-6:]
    if not abs(float(density) - 1) < 0.01:
        raise BenchmarkError(f"Palabos ended with a density of {density}, so its time means nothing")
    return Timing(float(seconds), int(updates), {})


def best_palabos(folder: Path, ranks: int) -> tuple[str, int]:
    costs = {
        settings: min(time_palabos(folder, ranks, *settings, TRIAL_STEPS).nanoseconds for _ in range(2))
        for settings in itertools.product(PRECISIONS, BLOCK_WIDTHS)
    }
    for precision in PRECISIONS:
        trials = ", ".join(f"{1e3 / costs[precision, width]:.1f} at {width}" for width in BLOCK_WIDTHS)
        print(
            f"  Palabos's million updates a second in {precision}, by the width of a block: {trials}",
            flush=True,
        )
    return min(costs, key=costs.__getitem__)


def time_solver(setup: Setup, ranks: int, cells: int) -> Timing:
    with tempfile.TemporaryDirectory(prefix="holon-bench-") as out:
        options = ["--snapshot-every", "0", "--checkpoint-every", "0"]
        fluid = run_holon(setup, ranks, MODEL, Path(out), options)["fluid"]
    if fluid["cells"] != cells:
        raise BenchmarkError(f"holon counts {fluid['cells']} fluid cells, and Palabos was given {cells}")
    return Timing(fluid["seconds"], fluid["updates"], {})


def time_memory(folder: Path, ranks: int) -> Timing:
    """The updates that would take a second, if only their bytes took time."""
    bandwidth = sum(map(float, mpirun(ranks, [folder / "bandwidth"]).split()))
    return Timing(1, round(bandwidth / BYTES_PER_UPDATE), {})


def millions_a_second(runs: Sequence[Timing]) -> float:
    return 1e3 / statistics.median(run.nanoseconds for run in runs)


def compare(setup: Setup, folder: Path, ranks: int, cells: int) -> None:
    precision, width = best_palabos(folder, ranks)
    programs = {
        "Palabos": partial(time_palabos, folder, ranks, precision, width, PALABOS_STEPS),
        "holon": partial(time_solver, setup, ranks, cells),
        "memory": partial(time_memory, folder, ranks),
    }
    timings = take_turns(programs, setup.repeats)
    theirs, ours, limit = (millions_a_second(timings[name]) for name in programs)
    print(f"  Palabos: {theirs:.1f} million updates a second, in {precision} and blocks of {width}")
    print(f"  holon: {ours:.1f} million")
    gigabytes = limit * BYTES_PER_UPDATE / 1e3
    print(f"  memory: {gigabytes:.1f} GB/s, or {limit:.1f} million at {BYTES_PER_UPDATE} bytes each")
    print_ratio("holon runs at {}x the speed of Palabos", timings["Palabos"], timings["holon"])
    print_ratio("and at {} of what the bandwidth allows", timings["memory"], timings["holon"])


def run(setup: Setup) -> None:
    with tempfile.TemporaryDirectory(prefix="holon-bench-") as name:
        folder = Path(name)
        build("gcc", *FLAGS, HERE / "bandwidth.c", "-o", folder / "bandwidth")
        flags = (*FLAGS, *PALABOS_FLAGS, *PALABOS_INCLUDES)
        build("mpicxx", *flags, HERE / "palabos.cpp", "-o", folder / "palabos", "-lplb")
        cells = write_cells(setup, folder)
        for ranks in (1, 2):
            print(f"fluid: {cells:,} fluid cells in an artery, {ranks} rank{'s' * (ranks > 1)}", flush=True)
            if ranks > cores():
                print("  skipped: each rank needs a core")
            else:
                compare(setup, folder, ranks, cells)


BENCHMARK = Benchmark(run, debian_packages=["g++", "libplb-dev", "python3-h5py"])
