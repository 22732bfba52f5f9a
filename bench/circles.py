"""Circles in the rule language, against circles.c. All start from one file, and every step is timed."""

import os
import random
import shlex
import subprocess
import tempfile
from functools import partial
from pathlib import Path

from bench.harness import (
    Benchmark,
    BenchmarkError,
    Setup,
    Timing,
    mpirun,
    print_ratio,
    print_timings,
    require_same_work,
    take_turns,
    time_holon,
)

SIDE = 100
AGENTS = SIDE**3
RADIUS = 2
STEPS = 200
MEASURES = ("neighbours",)
TOLERANCE = 0.005
FLAGS = ("-std=c17", "-O3", "-march=native", "-ffp-contract=fast", "-fno-math-errno", "-fno-trapping-math")
PRECISIONS = {"C double": (), "C single": ("-DSINGLE",)}
# Where HOLON_SIMD keeps holon to narrower vectors, the kernel is kept to the same.
NARROWER = {"avx2": ("-mno-avx512f",), "portable": ("-march=x86-64",)}


def write_start(path: Path) -> None:
    draw = partial(random.Random(1).uniform, 0, SIDE)
    with path.open("w") as file:
        file.write("id,x,y,z\n")
        file.writelines(f"{agent},{draw()},{draw()},{draw()}\n" for agent in range(1, AGENTS + 1))


def build_kernel(program: Path, flags: tuple[str, ...]) -> None:
    words = [*shlex.split(os.environ.get("CC", "gcc")), *FLAGS, *flags]
    words += NARROWER.get(os.environ.get("HOLON_SIMD", ""), ())
    words += [str(Path(__file__).with_suffix(".c")), "-o", str(program), "-lm"]
    result = subprocess.run(words, capture_output=True, text=True)
    if result.returncode != 0:
        raise BenchmarkError(f"{shlex.join(words)} failed:\n{result.stderr}")


def time_kernel(program: Path, start: Path) -> Timing:
    _, seconds, _, neighbours = mpirun(1, [program, start, *map(str, (AGENTS, SIDE, RADIUS, STEPS))]).split()
    return Timing(float(seconds), AGENTS * STEPS, {"neighbours": float(neighbours)})


def run(setup: Setup) -> None:
    print(f"circles: {AGENTS:,} agents, {STEPS} steps, 1 rank", flush=True)
    with tempfile.TemporaryDirectory(prefix="holon-bench-") as folder:
        start = Path(folder, "start.csv")
        write_start(start)
        for name, flags in PRECISIONS.items():
            build_kernel(Path(folder, name), flags)
        kernels = {name: partial(time_kernel, Path(folder, name), start) for name in PRECISIONS}
        holon = partial(time_holon, setup, 1, "circles", STEPS, side=SIDE, radius=RADIUS, start=start)
        timings = take_turns({**kernels, "holon": holon}, setup.repeats)
    print_timings(timings, MEASURES)
    for name in PRECISIONS:
        require_same_work(timings["holon"][-1], timings[name][-1], MEASURES, TOLERANCE)
        print_ratio(f"holon takes {{}}x as long as {name}", timings["holon"], timings[name])


BENCHMARK = Benchmark(run)
