"""Writing a large snapshot, against a plain write of as many bytes, and reading it back in Python.

Also whether checkpoints cost more as a run grows long.
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

from bench.harness import (
    ROOT,
    Benchmark,
    BenchmarkError,
    Setup,
    Timing,
    cores,
    mpirun,
    print_ratio,
    print_timings,
    run_holon,
    take_turns,
)

CELLS = 216  # just over 10 million spheres
PLAIN_WRITE_BLOCK = 4 << 20
LONG_RUN_STEPS = 10_000, 100_000, 1_000_000

READER = """
import resource, sys, time, holon
began = time.perf_counter()
holon.open(sys.argv[1]).snapshot().density(bins=64)
print(time.perf_counter() - began, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss)
"""


def write_snapshot(setup: Setup, ranks: int, out: Path) -> tuple[float, int]:
    """Return the seconds that holon spent on output, and the size of the file."""
    options = ["--set", f"cells={CELLS}", "--steps", "0", "--checkpoint-every", "0", "--overwrite"]
    mpirun(ranks, [setup.holon, "run", ROOT / "examples/spheres.yaml", "--out", out, *options])
    (snapshot,) = (out / "snapshots").iterdir()
    return json.loads((out / "summary.json").read_text())["seconds"]["output"], snapshot.stat().st_size


def write_plainly(path: Path, size: int) -> float:
    """Like holon, this leaves the data for the system to write out."""
    block = memoryview(os.urandom(PLAIN_WRITE_BLOCK))
    began = time.perf_counter()
    with path.open("wb", buffering=0) as file:
        while size > 0:
            size -= file.write(block[:size])
    seconds = time.perf_counter() - began
    path.unlink()
    return seconds


def time_writes(setup: Setup, ranks: int, folder: Path) -> None:
    ours, plain = [], []
    for _ in range(setup.repeats):
        os.sync()
        seconds, size = write_snapshot(setup, ranks, folder / "run")
        ours.append(seconds)
        os.sync()
        plain.append(write_plainly(folder / "plain", size))
    print(f"output: {CELLS**3:,} agents, {size / 1e6:.0f} MB, {ranks} rank{'s' * (ranks > 1)}")
    for name, times in ("plain write", plain), ("snapshot", ours):
        print(f"  {name:<12}{statistics.median(times):.3f} s ({min(times):.3f} to {max(times):.3f})")
    ratio = statistics.median(ours) / statistics.median(plain)
    print(f"  a snapshot takes {ratio:.2f}x as long as a plain write", flush=True)


def time_density(run: Path) -> None:
    environment = dict(os.environ, PYTHONPATH=str(ROOT / "io/python"))
    done = subprocess.run(
        [sys.executable, "-c", READER, run], env=environment, capture_output=True, text=True
    )
    if done.returncode != 0:
        raise BenchmarkError(f"the density grid failed:\n{done.stderr}")
    seconds, kilobytes = map(float, done.stdout.split())
    print(
        f"  Python's density grid of 64^3 takes {seconds:.1f} s, with {kilobytes * 1024 / 1e6:.0f} MB at peak"
    )


def run(setup: Setup) -> None:
    with tempfile.TemporaryDirectory(prefix="holon-bench-") as folder:
        for ranks in sorted({1, min(2, cores())}):
            time_writes(setup, ranks, Path(folder))
        time_density(Path(folder, "run"))


def time_whole_run(setup: Setup, steps: int) -> Timing:
    """With its output and its checkpoints."""
    with tempfile.TemporaryDirectory(prefix="holon-bench-") as out:
        summary = run_holon(setup, 1, ROOT / "bench/long_run.yaml", Path(out), ["--steps", str(steps)])
    return Timing(sum(summary["seconds"].values()), summary["agent_steps"], summary["measures"])


def run_long(setup: Setup) -> None:
    print("long-run: 10 agents, with a row in every step and a checkpoint in every 500", flush=True)
    timings = take_turns(
        {f"{steps:,}": partial(time_whole_run, setup, steps) for steps in LONG_RUN_STEPS}, setup.repeats
    )
    print_timings(timings, [])
    (shortest, shortest_runs), *longer = timings.items()
    for name, runs in longer:
        print_ratio(f"a step of {name} takes {{}}x as long as one of {shortest}", runs, shortest_runs)


BENCHMARK = Benchmark(run)
LONG_RUN = Benchmark(run_long)
