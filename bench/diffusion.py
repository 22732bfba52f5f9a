"""The time of an update against the cells of a substance's grid, where diffusion crosses the whole dish."""

import statistics
import tempfile
from functools import partial
from pathlib import Path

from bench.harness import Benchmark, Setup, take_turns, time_holon

SIDES = (316, 1000, 3162)
STEPS = 10
DISH = """
parameters: {side: 100}
space: {size: [2000, 2000]}
time: {step: 1, steps: 1}
substances: {oxygen: {diffusion: 120000, spacing: 2000 / side, start: 1}}
types: {cell: {radius: 5, rules: [do: "absorb(oxygen, 10 * oxygen)"]}}
start: [{add: {cell: 1000}}]
"""
DISHES = {"square": DISH, "round": DISH + "walls: [{inside: {sphere: {at: [1000, 1000], radius: 1000}}}]\n"}


def run(setup: Setup) -> None:
    print(f"diffusion: {STEPS} updates by multigrid on 1 rank, in a square dish and within a round wall")
    print(f"  {'cells':>12}" + "".join(f"{name + ', ns a cell':>20}" for name in DISHES))
    with tempfile.TemporaryDirectory(prefix="holon-bench-") as folder:
        models = {name: Path(folder, f"{name}.yaml") for name in DISHES}
        for name, model in models.items():
            model.write_text(DISHES[name])
        for side in SIDES:
            programs = {
                name: partial(time_holon, setup, 1, model, STEPS, side=side) for name, model in models.items()
            }
            timings = take_turns(programs, setup.repeats).values()
            medians = [statistics.median(timing.seconds for timing in runs) for runs in timings]
            print(
                f"  {side**2:>12,}" + "".join(f"{1e9 * s / STEPS / side**2:>20.1f}" for s in medians),
                flush=True,
            )


BENCHMARK = Benchmark(run)
