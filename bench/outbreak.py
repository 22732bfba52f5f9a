"""The outbreak example: its speed beside vectorised NumPy, and the memory of twenty million people."""

import tempfile
from functools import partial
from pathlib import Path

from bench import outbreak_numpy
from bench.harness import (
    Benchmark,
    Setup,
    Timing,
    cores,
    example,
    print_ratio,
    print_timings,
    require_same_work,
    run_holon,
    take_turns,
)

PEOPLE, DAYS = 1_000_000, 180
MANY_PEOPLE, DAYS_OF_MANY = 20_000_000, 60
# A lockdown that begins a day later changes the totals by several percent.
TOLERANCE = 0.15


def time_outbreak(setup: Setup, ranks: int) -> Timing:
    """With the daily measures, which NumPy's time includes too."""
    options = [
        "--set",
        f"agents={PEOPLE}",
        "--steps",
        str(DAYS),
        "--snapshot-every",
        "0",
        "--checkpoint-every",
        "0",
    ]
    with tempfile.TemporaryDirectory(prefix="holon-bench-") as out:
        summary = run_holon(setup, ranks, example("outbreak"), Path(out), options)
    seconds = summary["step_seconds"] + summary["seconds"]["measures"]
    return Timing(seconds, summary["agent_steps"], summary["measures"])


def compare_speed(setup: Setup) -> None:
    print(f"outbreak: {PEOPLE:,} people, {DAYS} days", flush=True)
    programs = {"NumPy": partial(outbreak_numpy.run, PEOPLE, DAYS)}
    for ranks in (1, 2)[: cores()]:
        programs[f"holon {ranks}"] = partial(time_outbreak, setup, ranks)
    timings = take_turns(programs, setup.repeats)
    print_timings(timings, ["ever_ill", "vaccinated"])
    theirs = timings.pop("NumPy")
    for name, ours in timings.items():
        require_same_work(ours[-1], theirs[-1], ["ever_ill", "vaccinated"], TOLERANCE)
        print_ratio(f"{name} runs at {{}}x the speed of NumPy", theirs, ours)


def measure_memory(setup: Setup) -> None:
    ranks = min(2, cores())
    print(
        f"outbreak: {MANY_PEOPLE:,} people, {DAYS_OF_MANY} days, {ranks} ranks, a snapshot and a checkpoint",
        flush=True,
    )
    with tempfile.TemporaryDirectory(prefix="holon-bench-") as out:
        options = ["--set", f"agents={MANY_PEOPLE}", "--steps", str(DAYS_OF_MANY)]
        summary = run_holon(setup, ranks, example("outbreak"), Path(out), options)
    each = summary["per_rank"]["peak_bytes"]["mean"] * ranks / MANY_PEOPLE
    nanoseconds = 1e9 * summary["step_seconds"] / summary["agent_steps"]
    print(f"  {each:.0f} bytes a person at the peak; {nanoseconds:.1f} ns a person-day")


def run(setup: Setup) -> None:
    compare_speed(setup)
    measure_memory(setup)


BENCHMARK = Benchmark(run)
