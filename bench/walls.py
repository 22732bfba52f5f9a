"""The same agents among few walls and among many."""

import itertools
import json
import math
import tempfile
from functools import partial
from pathlib import Path

from bench.harness import Benchmark, Setup, print_ratio, take_turns, time_holon

AGENTS, STEPS, FEW, MANY = 20_000, 500, 10, 900
SIDES = {2: 300, 3: 60}
POST_RADIUS = 1
KINDS = ("walls", "union", "difference", "periodic", "rule")


def posts(count: int, dimensions: int) -> list[object]:
    """Circles or spheres at evenly chosen points of a lattice."""
    across = math.ceil(count ** (1 / dimensions) - 1e-9)
    steps = [(i + 0.5) * SIDES[dimensions] / across for i in range(across)]
    points = list(itertools.product(steps, repeat=dimensions))
    return [{"sphere": {"at": points[i * len(points) // count], "radius": POST_RADIUS}} for i in range(count)]


def write_model(folder: Path, kind: str, count: int, dimensions: int) -> Path:
    shapes, size = posts(count, dimensions), [SIDES[dimensions]] * dimensions
    rules: list[object] = [{"do": "random_walk(0.1)"}]
    model: dict[str, object] = {
        "space": {"size": size, "periodic": kind == "periodic"},
        "time": {"step": 0.01, "steps": STEPS},
        "contacts": {"stiffness": 30},
        "types": {"walker": {"radius": 0.5, "state": {"touches": 0}, "rules": rules}},
        "start": [{"add": {"walker": AGENTS}}],
        "measures": {"all_touches": "sum(touches)"},
        "walls": [{"outside": shape} for shape in shapes],
    }
    if kind == "difference":
        model["walls"] = [
            {"inside": {"difference": [{"box": {"from": [0] * dimensions, "to": size}}, *shapes]}}
        ]
    if kind in ("union", "rule"):
        model |= {"regions": {"posts": {"union": shapes}}, "walls": [{"outside": "posts"}]}
    if kind == "rule":
        rules.append({"when": "touching(posts)", "do": "touches += 1"})
    path = folder / f"{kind}-{count}.yaml"
    path.write_text(json.dumps(model))
    return path


def run(setup: Setup) -> None:
    print(f"walls: {AGENTS:,} agents among {FEW} posts and among {MANY}, {STEPS} steps, 1 rank", flush=True)
    with tempfile.TemporaryDirectory(prefix="holon-bench-") as folder:
        for dimensions, kind in itertools.product(SIDES, KINDS):
            models = {"few": FEW, "many": MANY}
            timings = take_turns(
                {
                    name: partial(
                        time_holon, setup, 1, write_model(Path(folder), kind, count, dimensions), STEPS
                    )
                    for name, count in models.items()
                },
                setup.repeats,
            )
            print_ratio(f"{dimensions}-D, {kind}: {{}}x the time", timings["many"], timings["few"])


BENCHMARK = Benchmark(run)
