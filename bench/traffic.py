"""Counts what a rank sends as the world grows with the ranks, and models large machines from those counts.

Counts do not depend on the machine, so the ranks may share cores. The tables are those of docs/scaling.md.
"""

import json
import math
import re
import shlex
import statistics
import subprocess
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from bench.harness import ROOT, Benchmark, BenchmarkError, Setup, time_holon

PAGE = ROOT / "docs/scaling.md"
RANKS = (1, 2, 8, 27, 64)

# The machine that is modelled: 64 ranks share a link of 100 Gb/s.
LATENCY = 2e-6
BYTES_PER_SECOND = 100e9 / 8 / 64
BYTES_PER_GHOST = 16
TIMED_CELLS, TIMED_STEPS = 100, 100

Summary = dict[str, Any]


@dataclass(frozen=True)
class Workload:
    example: str
    steps: int
    setting: Callable[[int], str]


# The last two run until after the observer has first made bodies.
SPHERES = Workload("spheres", 100, lambda ranks: f"cells={round(20 * ranks ** (1 / 3))}")
WORKLOADS = (
    SPHERES,
    Workload("aggregation", 550, lambda ranks: f"agents={1000 * ranks}"),
    Workload("vessel", 550, lambda ranks: f"agents={1000 * ranks}"),
)


def count(setup: Setup, workload: Workload, ranks: int) -> Summary:
    with tempfile.TemporaryDirectory(prefix="holon-bench-") as out:
        model = ROOT / "examples" / f"{workload.example}.yaml"
        words = ["nice", "mpirun", "-n", str(ranks), str(setup.holon), "run", str(model), "--out", out]
        words += ["--set", workload.setting(ranks), "--steps", str(workload.steps)]
        words += ["--snapshot-every", "0", "--checkpoint-every", "0"]
        done = subprocess.run(words, stdin=subprocess.DEVNULL, capture_output=True, text=True)
        if done.returncode != 0:
            raise BenchmarkError(f"{shlex.join(words)} failed:\n{done.stdout}{done.stderr}")
        summary: Summary = json.loads(Path(out, "summary.json").read_text())
    return summary


def table(head: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in (head, ["--:"] * len(head), *rows))


def count_row(run: Summary) -> list[str]:
    step = run["per_rank_and_step"]
    return [
        str(run["ranks"]),
        f"{run['agents'] / run['ranks']:,.0f}",
        f"{step['messages']['mean']:.1f} / {step['messages']['most']:.1f}",
        f"{step['bytes']['mean'] / 1e3:.1f} / {step['bytes']['most'] / 1e3:.1f}",
        f"{step['collectives']['most']:.1f}",
        f"{step['collective_bytes']['most']:,.0f}",
        f"{run['per_rank']['peak_bytes']['most'] / 1e6:.1f}",
        str(run["rebalances"]),
        f"{run['imbalance']['work']:.2f}",
    ]


def count_table(workload: Workload, runs: Sequence[Summary]) -> str:
    head = (
        "Ranks",
        "Agents a rank",
        "Messages",
        "kB",
        "Collectives",
        "Their bytes",
        "Peak MB",
        "Rebalances",
        "Imbalance",
    )
    return f"`{workload.example}`, {workload.steps} steps:\n\n{table(head, map(count_row, runs))}"


@dataclass(frozen=True)
class Model:
    """A step of `spheres` on the busiest rank. Each count is the highest that was seen."""

    seconds_per_agent: float
    imbalance: float
    messages: float
    collectives: float
    bytes_per_surface: float  # the surface is a rank's agents to the power of 2/3

    @classmethod
    def fit(cls, runs: Sequence[Summary], seconds_per_agent: float) -> "Model":
        steps = [run["per_rank_and_step"] for run in runs]
        surfaces = [(run["agents"] / run["ranks"]) ** (2 / 3) for run in runs]
        return cls(
            seconds_per_agent,
            max(run["imbalance"]["work"] for run in runs),
            max(step["messages"]["most"] for step in steps),
            max(step["collectives"]["most"] for step in steps),
            max(step["bytes"]["most"] / surface for step, surface in zip(steps, surfaces, strict=True)),
        )

    def row(self, agents: float, ranks: int) -> list[str]:
        own = agents / ranks
        sent = self.bytes_per_surface * own ** (2 / 3)
        parts = [
            self.seconds_per_agent * (self.imbalance * own + sent / BYTES_PER_GHOST),
            self.messages * LATENCY + sent / BYTES_PER_SECOND,
            self.collectives * 2 * math.ceil(math.log2(ranks)) * LATENCY,
        ]
        times = [f"{1000 * seconds:,.2f}" for seconds in (*parts, sum(parts))]
        return [f"{ranks:,}", f"{agents:,.0f}", *times, f"{self.seconds_per_agent * own / sum(parts):.0%}"]

    def sections(self) -> Iterator[str]:
        yield (
            "**A model, not a measurement.** "
            f"It takes t = {1e9 * self.seconds_per_agent:.1f} ns, i = {self.imbalance:.2f}, "
            f"m = {self.messages:.1f}, c = {self.collectives:.1f} "
            f"and s = {self.bytes_per_surface:.0f} bytes from runs,\n"
            f"and assumes L = {1e6 * LATENCY:g} µs and B = {BYTES_PER_SECOND / 1e6:.0f} MB/s."
        )
        head = (
            "Ranks",
            "Agents",
            "Work (ms)",
            "Messages (ms)",
            "Collectives (ms)",
            "Step (ms)",
            "Efficiency",
        )
        counts = (100, 1000, 10_000)
        yield "Weak scaling, modelled:"
        yield table(head, (self.row(own * ranks, ranks) for own in (1e6, 1e5) for ranks in counts))
        yield "Strong scaling, modelled:"
        yield table(head, (self.row(agents, ranks) for agents in (1e10, 1e8) for ranks in counts))


def publish(setup: Setup, name: str, sections: Iterable[str]) -> None:
    text = "\n\n".join(sections)
    print(text, end="\n\n", flush=True)
    if setup.updates_docs:
        marked = re.compile(f"(?<=<!-- {name} -->\n).*?(?=<!-- end -->)", re.DOTALL)
        PAGE.write_text(marked.sub(lambda _: f"\n{text}\n\n", PAGE.read_text(), count=1))


def run(setup: Setup) -> None:
    print(f"traffic: counts for a rank and a step, mean / busiest, on up to {RANKS[-1]} ranks\n", flush=True)
    timings = [time_holon(setup, 1, "spheres", TIMED_STEPS, cells=TIMED_CELLS) for _ in range(setup.repeats)]
    runs = {workload: [count(setup, workload, ranks) for ranks in RANKS] for workload in WORKLOADS}
    publish(setup, "counts", (count_table(workload, runs[workload]) for workload in WORKLOADS))
    seconds = statistics.median(timing.nanoseconds for timing in timings) / 1e9
    publish(setup, "model", Model.fit(runs[SPHERES], seconds).sections())


BENCHMARK = Benchmark(run)
