"""Floor plans of growing size: ten times the corners and walkers, and then a very large plan with objects."""

import json
import math
import os
import statistics
import subprocess
import tempfile
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from bench.harness import Benchmark, BenchmarkError, Setup

STEPS = 400
SMALL_CORNERS, LARGE_CORNERS, LARGE_OBJECTS = 4_000, 200_000, 10_000
CORNERS_FOR_EACH_WALKER = 4
# Of the large plan's objects, one in this many is taken away during the run.
MOVED_EVERY = 100

Ring = Sequence[tuple[float, float]]


@dataclass(frozen=True)
class Layout:
    """One hole in the floor, repeated on a square grid. The strips along x = 0 and y = 0 stay free."""

    hole: Ring
    pitch: float
    holes_between_exits: int | None = None  # or else there is one at each corner of the plan

    def holes_across(self, corners: int) -> int:
        return math.ceil(math.sqrt(corners / len(self.hole)))


def square(low: float, high: float) -> Ring:
    return [(low, low), (high, low), (high, high), (low, high)]


DOORWAY = [(3, 2), (3, 2.2), (2.2, 2.2), (2.2, 6.8), (6.8, 6.8), (6.8, 2.2), (4, 2.2), (4, 2)]
ROOM = [*DOORWAY, (7, 2), (7, 7), (2, 7), (2, 2)]
LAYOUTS = {
    "rooms": Layout(ROOM, 7),
    "rooms, many exits": Layout(ROOM, 7, 6),
    "pillars": Layout(square(3, 3.6), 4),
    "streets": Layout(square(8, 30), 30),
}


def ring_text(ring: Ring, x: float = 0, y: float = 0) -> str:
    return "(" + ", ".join(f"{x + a:g} {y + b:g}" for a, b in [*ring, ring[0]]) + ")"


def grid_points(count: int, pitch: float) -> Iterator[tuple[float, float]]:
    return ((pitch * x, pitch * y) for y in range(count) for x in range(count))


def write_model(folder: Path, layout: Layout, across: int, objects: int = 0) -> Path:
    places = list(grid_points(across, layout.pitch))
    rings = [ring_text(square(0, across * layout.pitch + 2)), *(ring_text(layout.hole, *at) for at in places)]
    (folder / "plan.wkt").write_text(f"POLYGON ({', '.join(rings)})")
    stride = layout.holes_between_exits or across
    exits = (ring_text(square(0, 2), *at) for at in grid_points(across // stride + 1, stride * layout.pitch))
    (folder / "exits.wkt").write_text("\n".join(f"POLYGON ({ring})" for ring in exits))
    desks = {
        f"desk{i}": {"shape": {"box": {"from": [x + 4, y + 4.5], "to": [x + 5.6, y + 5.3]}}}
        for i, (x, y) in enumerate(places[:objects])
    }
    model = {
        "floor": "plan.wkt",
        "time": {"steps": STEPS},
        "regions": {"exits": "exits.wkt"},
        "types": {"person": {"walks": True, "goals": [{"plan": [{"go_to": "exits"}, {"do": "halt()"}]}]}},
        "start": [{"add": {"person": len(places) * len(layout.hole) // CORNERS_FOR_EACH_WALKER}}],
        "measures": {"blocked": "count(walk.blocked)"},
    }
    if desks:
        moved = {f"{name}.present": False for name in list(desks)[::MOVED_EVERY]}
        model |= {"objects": desks, "events": [{"at": STEPS // 2, "set": moved}]}
    path = folder / "plan.yaml"
    path.write_text(json.dumps(model, indent=1))
    return path


@dataclass(frozen=True)
class Cost:
    seconds: float  # of the whole run, from reading the model on
    stepping: float
    agent_steps: int
    megabytes: float


def measure(setup: Setup, layout: Layout, across: int, objects: int = 0) -> Cost:
    with tempfile.TemporaryDirectory(prefix="holon-bench-") as name:
        folder = Path(name)
        command: list[str | Path] = [
            setup.holon,
            "run",
            write_model(folder, layout, across, objects),
            "--out",
            folder / "out",
        ]
        command += ["--snapshot-every", "0", "--checkpoint-every", "0"]
        began = time.perf_counter()
        with (folder / "log").open("w") as log, subprocess.Popen(command, stdout=log, stderr=log) as process:
            _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - began
        if status != 0:
            raise BenchmarkError(f"holon failed:\n{(folder / 'log').read_text()}")
        summary = json.loads((folder / "out" / "summary.json").read_text())
    if summary["measures"]["blocked"] > 0:
        raise BenchmarkError("some walkers found no way")
    return Cost(seconds, summary["step_seconds"], summary["agent_steps"], usage.ru_maxrss / 1024)


def run(setup: Setup) -> None:
    print(
        f"plans: {SMALL_CORNERS:,} corners against ten times as many, {STEPS} steps, with set-up", flush=True
    )
    for name, layout in LAYOUTS.items():
        across = layout.holes_across(SMALL_CORNERS)
        turns = [
            (measure(setup, layout, across), measure(setup, layout, round(math.sqrt(10) * across)))
            for _ in range(setup.repeats)
        ]
        small, large = (statistics.median(turn[i].seconds for turn in turns) for i in range(2))
        stepping = statistics.median(b.stepping / a.stepping for a, b in turns)
        work = turns[0][1].agent_steps / turns[0][0].agent_steps
        print(
            f"  {name:<18}{small:.2f} s and {large:.2f} s: {large / small:.1f}x the time "
            f"({stepping:.1f}x in steps) for {work:.1f}x the corners and walkers",
            flush=True,
        )
    rooms = LAYOUTS["rooms"]
    cost = measure(setup, rooms, rooms.holes_across(LARGE_CORNERS), LARGE_OBJECTS)
    print(
        f"  {LARGE_CORNERS:,} corners, {LARGE_OBJECTS:,} objects and {cost.agent_steps // STEPS:,} walkers: "
        f"{cost.seconds - cost.stepping:.1f} s to load, {cost.stepping:.1f} s in steps, "
        f"{cost.megabytes:.0f} MB"
    )


BENCHMARK = Benchmark(run)
