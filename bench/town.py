"""The town example, in which every agent looks about it in every step, against the clock of its paper."""

import csv
import statistics
import tempfile
from pathlib import Path

from bench.harness import Benchmark, Setup, cores, example, run_holon

AGENTS = 100_000
# The explosion is at step 200, so these take in the search for ways, the blast, and the start of the flight.
STEPS = 600


def step_milliseconds(setup: Setup, ranks: int) -> tuple[list[float], dict[str, str]]:
    """The mean of each stretch between two rows of the series, and the last row."""
    with tempfile.TemporaryDirectory(prefix="holon-bench-") as out:
        options = [
            "--set",
            f"agents={AGENTS}",
            "--steps",
            str(STEPS),
            "--snapshot-every",
            "0",
            "--checkpoint-every",
            "0",
        ]
        run_holon(setup, ranks, example("town"), Path(out), options)
        series, timing = (
            list(csv.DictReader(Path(out, name).read_text().splitlines()))
            for name in ("series.csv", "timing.csv")
        )
    return [1e3 * float(row["step_seconds"]) / int(series[1]["step"]) for row in timing[1:]], series[-1]


def run(setup: Setup) -> None:
    ranks = min(2, cores())
    print(f"town: {AGENTS:,} agents, {STEPS} steps, {ranks} ranks", flush=True)
    runs = [step_milliseconds(setup, ranks) for _ in range(setup.repeats)]
    means = [statistics.mean(stretches) for stretches, _ in runs]
    last = runs[-1][1]
    slowest = statistics.median(max(stretches) for stretches, _ in runs)
    spread = f"{min(means):.0f} to {max(means):.0f} over {len(runs)} runs"
    print(f"  a step takes {statistics.median(means):.0f} ms ({spread})")
    print(f"  in the slowest simulated second, {slowest:.0f} ms")
    print(f"  at the end each sees {float(last['in_sight']):.0f} others, and {float(last['flee']):,.0f} flee")


BENCHMARK = Benchmark(run)
