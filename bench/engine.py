"""The engine against itself, on spheres: across ranks and numbers, with one large agent, and in memory."""

import re
import statistics
import subprocess
import tempfile
from functools import partial
from pathlib import Path

from bench.harness import (
    ROOT,
    Benchmark,
    BenchmarkError,
    Setup,
    Timing,
    cores,
    example,
    print_ratio,
    print_timings,
    run_holon,
    side_by_side,
    take_turns,
    time_holon,
)

STEPS = 200
WHOLE_CELLS, HALF_CELLS = 128, 102
# Small runs take more steps, so that a passing load cannot decide their time.
STEPS_BY_CELLS = {47: 2000, 100: STEPS, 216: STEPS}
MEMORY_CELLS = 369
# Past the second sort of the rows, by when the lattice has melted and the pair list is at its longest.
MEMORY_STEPS = 60


def time_halves(setup: Setup) -> Timing:
    halves = side_by_side(partial(time_holon, setup, 1, "spheres", STEPS, cells=HALF_CELLS) for _ in range(2))
    seconds = statistics.mean(half.seconds for half in halves)
    return Timing(seconds, sum(half.agent_steps for half in halves), halves[0].measures)


def run_ranks(setup: Setup) -> None:
    print(
        f"ranks: {WHOLE_CELLS**3:,} spheres on two ranks, and two runs of {HALF_CELLS**3:,} at once",
        flush=True,
    )
    if cores() < 2:
        print("  skipped: each rank needs a core")
        return
    whole = partial(time_holon, setup, 2, "spheres", STEPS, cells=WHOLE_CELLS)
    timings = take_turns({"halves": partial(time_halves, setup), "2 ranks": whole}, setup.repeats)
    print_timings(timings, ["pressure"])
    print_ratio("two ranks run at {}x the speed of the halves", timings["halves"], timings["2 ranks"])


def run_sizes(setup: Setup) -> None:
    print("sizes: spheres on one rank", flush=True)
    programs = {
        f"{cells**3 / 1e6:.1f} M": partial(time_holon, setup, 1, "spheres", steps, cells=cells)
        for cells, steps in STEPS_BY_CELLS.items()
    }
    timings = take_turns(programs, setup.repeats)
    print_timings(timings, ["pressure"])
    smallest, *_, largest = timings.values()
    print_ratio("an agent-step of the largest takes {}x as long as one of the smallest", largest, smallest)


def cost_of_large_agent(setup: Setup, ranks: int, times: int) -> Timing:
    with tempfile.TemporaryDirectory(prefix="holon-bench-") as out:
        options = ["--set", f"times={times}", "--snapshot-every", "0", "--checkpoint-every", "0"]
        summary = run_holon(setup, ranks, ROOT / "bench/large_agent.yaml", Path(out), options)
    megabytes = summary["per_rank"]["peak_bytes"]["most"] / 1e6
    return Timing(summary["step_seconds"], summary["agent_steps"], {"MB": megabytes})


def run_large_agent(setup: Setup) -> None:
    for ranks in range(1, min(2, cores()) + 1):
        print(f"large-agent: one sphere among 200,000, {ranks} rank{'s' * (ranks > 1)}", flush=True)
        programs = {f"{times}x": partial(cost_of_large_agent, setup, ranks, times) for times in (1, 10, 50)}
        timings = take_turns(programs, setup.repeats)
        print_timings(timings, ["MB"])
        print_ratio("at 50 times the radius, it takes {}x the time", timings["50x"], timings["1x"])


def predicted_bytes(setup: Setup, ranks: int) -> float:
    words = [str(setup.holon), "check", str(example("spheres")), "--set", f"cells={MEMORY_CELLS}"]
    text = subprocess.run([*words, "--ranks", str(ranks)], capture_output=True, text=True).stdout
    found = re.search(r"Memory: about ([\d,.]+) ([MG])B", text)
    if not found:
        raise BenchmarkError(f"holon check gave no estimate of memory:\n{text}")
    return float(found[1].replace(",", "")) * {"M": 1e6, "G": 1e9}[found[2]]


def run_memory(setup: Setup) -> None:
    agents = MEMORY_CELLS**3
    print(f"memory: {agents:,} spheres; each part ends with a checkpoint", flush=True)
    print(f"  {'':<24}{'bytes an agent':>16}{'GB a rank':>12}{'predicted':>12}")
    with tempfile.TemporaryDirectory(prefix="holon-bench-") as out:
        for ranks, steps in (2, MEMORY_STEPS), (1, 2 * MEMORY_STEPS), (2, 2 * MEMORY_STEPS + 10):
            options = ["--resume", "--steps", str(steps), "--set", f"cells={MEMORY_CELLS}"]
            options += ["--snapshot-every", "0"]
            ranks = min(ranks, cores())
            peak = run_holon(setup, ranks, example("spheres"), Path(out), options)["per_rank"]["peak_bytes"]
            name = f"{'run' if steps == MEMORY_STEPS else 'resumed'} on {ranks}"
            figures = f"{peak['mean'] * ranks / agents:>16.0f}{peak['most'] / 1e9:>12.2f}"
            print(f"  {name:<24}{figures}{predicted_bytes(setup, ranks) / 1e9:>12.2f}", flush=True)


RANKS = Benchmark(run_ranks)
SIZES = Benchmark(run_sizes)
LARGE_AGENT = Benchmark(run_large_agent)
MEMORY = Benchmark(run_memory)
