"""The comparison suite of Agents.jl, beside the same models in Mesa, with agents that act in turn."""

import json
import subprocess
from functools import partial
from pathlib import Path

from bench.harness import (
    Benchmark,
    BenchmarkError,
    Setup,
    Timing,
    cores,
    print_ratio,
    print_timings,
    take_turns,
    time_holon,
)
from bench.sites import MESA

LARGE = 100
# Each model's steps at the published size and at the large one, and its record speed over Mesa's.
MODELS = {"flocking": (100, 20, 165), "segregation": (20, 5, 45), "wolf_sheep": (100, 15, 23)}
# Mesa's own space measures the way to every bird, which makes a step of a large flock very slow.
STEPS_OF_LARGE_FLOCK = 1
# The measures of one run of the published size vary by about this much from seed to seed.
TOLERANCE = {1: 0.6, LARGE: 0.05}


def time_mesa(setup: Setup, study: str, scale: int, steps: int) -> Timing:
    # Isolated, or the other files here would hide modules of their names.
    words = [MESA.path(setup), "-I", Path(__file__).with_name("suite_mesa.py"), study, scale, steps]
    result = subprocess.run(list(map(str, words)), stdin=subprocess.DEVNULL, capture_output=True, text=True)
    if result.returncode != 0:
        raise BenchmarkError(f"Mesa failed:\n{result.stderr}")
    return Timing(*json.loads(result.stdout))


def compare_model(setup: Setup, name: str, scale: int) -> None:
    published_steps, large_steps, record = MODELS[name]
    steps = published_steps if scale == 1 else large_steps
    print(
        f"{name}: {scale} times the published size, {steps} steps; the record is {record}x Mesa", flush=True
    )
    own_steps = STEPS_OF_LARGE_FLOCK if (name, scale) == ("flocking", LARGE) else steps
    programs = {"Mesa": partial(time_mesa, setup, name, scale, own_steps)}
    if name == "flocking":
        programs["binned"] = partial(time_mesa, setup, "binned_flocking", scale, steps)
    peers = list(programs)
    for ranks in (1, 2)[: cores()]:
        programs[f"holon {ranks}"] = partial(time_holon, setup, ranks, name, steps, scale=scale)
    timings = take_turns(programs, setup.repeats if scale == 1 else 1)
    theirs, ours = timings[peers[-1]][-1].measures, timings["holon 1"][-1].measures
    print_timings(timings, list(theirs))
    for measure, value in theirs.items():
        if not abs(ours[measure] - value) <= TOLERANCE[scale] * max(ours[measure], value):
            raise BenchmarkError(f"{measure} differs too much, so the times are not comparable")
    print_ratio("on one rank, holon runs at {}x the speed of Mesa", timings["Mesa"], timings["holon 1"])
    if "binned" in timings:
        print_ratio(
            "and at {}x that of Mesa with bins written by hand", timings["binned"], timings["holon 1"]
        )
    if "holon 2" in timings:
        print_ratio("two ranks run at {}x the speed of one", timings["holon 1"], timings["holon 2"])


def run(setup: Setup) -> None:
    for scale in (1, LARGE):
        for name in MODELS:
            compare_model(setup, name, scale)


BENCHMARK = Benchmark(run, [MESA])
