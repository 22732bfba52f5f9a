"""What --against times: each benchmark's work, cut down to about a second."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from bench.detail import paper_model
from bench.harness import ROOT, BenchmarkError, example
from bench.spheroid import BARE_GRID

# The grid of the benchmark `highway`, which needs SUMO to draw its own.
STREETS = """
roads: {streets: {grid: {junctions: [20, 20], every: [400, 400]}, lanes: 2, light: {cycle: 90}}}
time: {step: 0.25, steps: 1200}
types: {car: {vehicle: {limit_factor: "uniform(0.8, 1.2)", safety_time: "uniform(1, 2)"}}}
start: [{add: {car: 25000}}]
"""


@dataclass(frozen=True)
class Workload:
    """The model is a file, or the text of one. `writes` names the phases outside steps to time too."""

    model: Path | str
    steps: int
    parameters: Mapping[str, object] = field(default_factory=dict)
    ranks: int = 1
    writes: tuple[str, ...] = ()
    options: tuple[str, ...] = ()


def all_workloads() -> dict[str, Workload]:
    """Each name starts with that of its benchmark."""
    return {
        "spheres": Workload(example("spheres"), 400, {"cells": 64}),
        "circles": Workload(example("circles"), 200, {"agents": 30_000}),
        "ranks": Workload(example("spheres"), 600, {"cells": 64}, ranks=2),
        "plaque": Workload(example("plaque"), 12_000, {"agents": 10_000}),
        "aggregation": Workload(example("aggregation"), 1500, {"agents": 20_000}),
        "vessel": Workload(example("vessel"), 300, {"agents": 10_000}),
        "overhead": Workload(
            example("spheres").read_text() + "observers: {adhesion: {}}\n", 5000, {"cells": 24}
        ),
        "sharing/households": Workload(ROOT / "bench/households.yaml", 520, {"agents": 12_000}),
        "sharing/city": Workload(example("city"), 600, {"agents": 3000}),
        "sharing/subway": Workload(example("subway"), 600, {"agents": 10_000}),
        "detail": Workload(paper_model("city"), 600, {"agents": 8000, "detail": "macro"}),
        "town": Workload(example("town"), 400, {"agents": 4500}, ranks=2),
        "sites/museum": Workload(example("museum"), 300, {"scale": 200}, ranks=2),
        "sites/schelling": Workload(example("schelling"), 200, {"side": 700}),
        "highway/road": Workload(example("highway"), 67_200),
        "highway/grid": Workload(STREETS, 1200, ranks=2),
        "spheroid/growth": Workload(example("spheroid"), 960, {"agents": 25_000, "days": 4}, ranks=2),
        "spheroid/diffusion": Workload(BARE_GRID.format(side=64), 50),
        "output": Workload(example("spheres"), 0, {"cells": 160}, writes=("output",)),
        "long-run": Workload(ROOT / "bench/long_run.yaml", 150_000, writes=("output", "checkpoints")),
    }


def choose(name: str | None) -> dict[str, Workload]:
    """One workload, those of one benchmark, or with no name all."""
    workloads = all_workloads()
    chosen = {key: workload for key, workload in workloads.items() if name in (None, key, key.split("/")[0])}
    if not chosen:
        raise BenchmarkError(f"--against has no workload '{name}'; choose from {', '.join(workloads)}")
    return chosen
