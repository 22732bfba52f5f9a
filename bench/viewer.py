"""How soon the viewer shows ten million agents, and what watching costs a run of a million."""

import json
import os
import re
import shutil
import statistics
import subprocess
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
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
    processors_by_core,
    run_holon,
    take_turns,
)

# The spheres example has the cube of this many agents.
LARGE_CELLS, LIVE_CELLS, LIVE_STEPS = 216, 100, 800


def on_core(index: int, command: Sequence[object]) -> list[str]:
    processors = sorted(processors_by_core().values())
    return ["taskset", "-c", str(processors[index % len(processors)]), *map(str, command)]


def hold_on_cores(process: int, processors: set[int]) -> None:
    """Chromium's software renderer moves its threads to every core, and would take time from the run."""
    for task in Path(f"/proc/{process}/task").glob("*"):
        with suppress(ProcessLookupError, FileNotFoundError):
            os.sched_setaffinity(int(task.name), processors)
            for child in (task / "children").read_text().split():
                hold_on_cores(int(child), processors)


@contextmanager
def started(command: Sequence[str]) -> Iterator["subprocess.Popen[str]"]:
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process
        finally:
            process.terminate()


def line_of(process: "subprocess.Popen[str]", pattern: str) -> str:
    for line in process.stdout or []:
        if found := re.search(pattern, line):
            return found[0]
    raise BenchmarkError(f"{process.args!r} ended early")


def browser() -> list[str]:
    return ["node", str(Path(__file__).with_name("viewer.mjs")), shutil.which("chromium") or "chromium"]


def show(page: "subprocess.Popen[str]", server: "subprocess.Popen[str]") -> None:
    address = Path(line_of(server, r"(?<=address is in ).*")).read_text().strip()
    print(address, file=page.stdin, flush=True)
    line_of(page, "shown")


def seconds_to_show(setup: Setup, folder: Path) -> float:
    with started(browser()) as page:
        line_of(page, "ready")
        began = time.monotonic()
        with started([str(setup.holon), "view", str(folder)]) as server:
            show(page, server)
            return time.monotonic() - began


def time_run(setup: Setup, is_watched: bool) -> Timing:
    """The wall time from the first step to the last, with all that happens between steps."""
    with tempfile.TemporaryDirectory(prefix="holon-bench-") as out, started(on_core(1, browser())) as page:
        line_of(page, "ready")
        options = [
            "--set",
            f"cells={LIVE_CELLS}",
            "--steps",
            LIVE_STEPS,
            "--snapshot-every",
            0,
            "--checkpoint-every",
            0,
        ]
        began = time.monotonic()
        with started(
            on_core(
                0, [setup.holon, "run", example("spheres"), "--out", out, *options, *["--live"] * is_watched]
            )
        ) as run:
            if is_watched:
                show(page, run)
                hold_on_cores(page.pid, os.sched_getaffinity(page.pid))
            line_of(run, "Results are in")
            seconds = time.monotonic() - began
            run.wait()
        summary = json.loads(Path(out, "summary.json").read_text())
    return Timing(seconds - summary["seconds"]["set_up"], summary["agent_steps"], {})


def run(setup: Setup) -> None:
    print(f"viewer: a snapshot of {LARGE_CELLS**3:,} spheres, from the command to the picture", flush=True)
    with tempfile.TemporaryDirectory(prefix="holon-bench-") as out:
        options = ["--set", f"cells={LARGE_CELLS}", "--steps", "0", "--checkpoint-every", "0"]
        run_holon(setup, min(2, cores()), example("spheres"), Path(out), options)
        seconds = [seconds_to_show(setup, Path(out)) for _ in range(setup.repeats)]
    print(f"  {statistics.median(seconds):.2f} s ({min(seconds):.2f} to {max(seconds):.2f})")
    print(
        f"viewer: {LIVE_CELLS**3:,} spheres on one core, {LIVE_STEPS} steps, and Chromium on another",
        flush=True,
    )
    timings = take_turns(
        {"alone": partial(time_run, setup, False), "watched": partial(time_run, setup, True)}, setup.repeats
    )
    print_timings(timings, [])
    print_ratio("a run that is watched takes {}x as long", timings["watched"], timings["alone"])


BENCHMARK = Benchmark(run, debian_packages=["chromium"])
