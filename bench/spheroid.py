"""A spheroid of a million cells on two ranks, and a sweep of diffusion beside a copy of the grid."""

import math
import re
import subprocess
import tempfile
import time
from collections.abc import Sequence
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
    take_turns,
    time_holon,
)

CELLS = 1_000_000
GROWTH = ("--set", "agents=850000", "--set", "days=7")
SIDES = (64, 256)
SWEPT_POINTS = 3e9
BARE_GRID = """
space: {{size: [{side}, {side}, {side}]}}
time: {{step: 1, steps: 1}}
substances: {{c: {{diffusion: 1e6, spacing: 1, boundary: 1}}}}
types: {{nobody: {{}}}}
"""


def grid_of(setup: Setup, model: Path, options: Sequence[str]) -> tuple[int, int, int]:
    """Return the points of the model's grid, the steps between updates, and the sweeps in each."""
    text = subprocess.run([setup.holon, "check", model, *options], capture_output=True, text=True).stdout
    cells = re.search(r"(\d+) by (\d+) by (\d+) cells", text)
    update = re.search(r"updated every (\d*) ?steps?, in ([\d,]+) sweeps", text)
    if not cells or not update:
        raise BenchmarkError(f"holon check describes no grid in {model}")
    return math.prod(map(int, cells.groups())), int(update[1] or 1), int(update[2].replace(",", ""))


def grow(setup: Setup) -> None:
    print(f"spheroid: growing past {CELLS:,} cells on 2 ranks, once", flush=True)
    points, every, sweeps = grid_of(setup, example("spheroid"), GROWTH)
    for abstraction in "off", "on":
        options = [*GROWTH, "--abstraction", abstraction, "--snapshot-every", "0", "--checkpoint-every", "0"]
        with tempfile.TemporaryDirectory(prefix="holon-bench-") as out:
            summary = run_holon(setup, 2, example("spheroid"), Path(out), options)
        if summary["agents"] < CELLS:
            raise BenchmarkError(f"the spheroid grew to only {summary['agents']:,} cells")
        on_grid, updates = summary["seconds"]["fields"], summary["steps"] // every
        per_cell = 1e9 * (summary["step_seconds"] - on_grid) / summary["agent_steps"]
        per_point = 1e9 * on_grid / (points * updates)
        print(
            f"  abstraction {abstraction}: {summary['agents']:,} cells, "
            f"{summary['measures']['necrotic']:,.0f} dead, after {summary['step_seconds']:.0f} s\n"
            f"    {per_cell:.1f} ns for a cell in a step\n"
            f"    {per_point:.0f} ns for each of {points:,} grid points in an update "
            f"of {sweeps} sweeps, with the exchange between cells and grid",
            flush=True,
        )


def time_copies(points: int, copies: int) -> Timing:
    """Each is one call of the C library's memcpy()."""
    source, target = (memoryview(bytearray(b"\1") * (8 * points)) for _ in range(2))
    began = time.perf_counter()
    for _ in range(copies):
        target[:] = source
        source, target = target, source
    return Timing(time.perf_counter() - began, points * copies, {})


def sweep(setup: Setup, side: int) -> None:
    print(
        f"diffusion: {side}^3 points on 1 rank; whole steps are timed, and counted as point-sweeps",
        flush=True,
    )
    with tempfile.TemporaryDirectory(prefix="holon-bench-") as folder:
        model = Path(folder, "grid.yaml")
        # With faster diffusion, multigrid would take over from the sweeps.
        model.write_text(BARE_GRID.format(side=side).replace("1e6", "1e3"))
        points, _, sweeps = grid_of(setup, model, [])
        steps = math.ceil(SWEPT_POINTS / (points * sweeps))

        def time_sweeps() -> Timing:
            return Timing(time_holon(setup, 1, model, steps).seconds, points * sweeps * steps, {})

        copying = partial(time_copies, points, sweeps * steps)
        timings = take_turns({"sweep": time_sweeps, "copy": copying}, setup.repeats)
    print_timings(timings, [])
    print_ratio("a sweep takes {}x as long as a copy", timings["sweep"], timings["copy"])


def run(setup: Setup) -> None:
    for side in SIDES:
        sweep(setup, side)
    grow(setup)


BENCHMARK = Benchmark(run)
