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

from bench.harness import ROOT, Benchmark, BenchmarkError, Setup, build_program, example, run_holon

PAGE = ROOT / "docs/scaling.md"
RANKS = (1, 2, 8, 27, 64)
CUT_RANKS = (1000, 10_000)

# The machine that is modelled: 64 ranks share a link of 100 Gb/s.
LATENCY = 2e-6
BYTES_PER_SECOND = 100e9 / 8 / 64
BYTES_PER_GHOST = 9
# A step that rebuilds the lists sends this many times the bytes of an ordinary one.
REBUILD_BYTES = 2
TIMED_CELLS, TIMED_STEPS = 100, 100

Summary = dict[str, Any]


@dataclass(frozen=True)
class Workload:
    example: str
    steps: int
    setting: Callable[[int], str]


# `aggregation` runs until after the observer has first made bodies, and `vessel` until a clot slows its flow.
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


def time_spheres(setup: Setup) -> Summary:
    options = ["--set", f"cells={TIMED_CELLS}", "--steps", str(TIMED_STEPS)]
    options += ["--snapshot-every", "0", "--checkpoint-every", "0"]
    with tempfile.TemporaryDirectory(prefix="holon-bench-") as out:
        summary: Summary = run_holon(setup, 1, example("spheres"), Path(out), options)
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


def cut_row(cutting: Path, ranks: int) -> list[str]:
    cut = json.loads(subprocess.run([str(cutting), str(ranks)], capture_output=True, check=True).stdout)
    figures = f"{cut['seconds']:.2f}", f"{cut['imbalance']:.2f}", f"{cut['map_bytes'] / 1e6:.1f}"
    return [f"{ranks:,}", str(cut["tiers"]), *figures]


def cut_table(cutting: Path) -> str:
    head = "Ranks", "Tiers", "Seconds", "Imbalance", "Map (MB)"
    return table(head, (cut_row(cutting, ranks) for ranks in CUT_RANKS))


@dataclass(frozen=True)
class Model:
    """A step of `spheres` on the busiest rank. Each count is the highest that was seen."""

    seconds_per_agent: float
    contact_share: float  # of those seconds
    imbalance: float
    messages: float
    collectives: float
    rebuilds: float  # for each step
    bytes_per_surface: float  # the surface is a rank's agents to the power of 2/3

    @classmethod
    def fit(cls, runs: Sequence[Summary], timed: Sequence[Summary]) -> "Model":
        steps = [run["per_rank_and_step"] for run in runs]
        surfaces = [(run["agents"] / run["ranks"]) ** (2 / 3) for run in runs]
        collectives = [step["collectives"]["most"] for step in steps]
        return cls(
            statistics.median(run["step_seconds"] / run["agent_steps"] for run in timed),
            statistics.median(run["seconds"]["contacts"] / run["step_seconds"] for run in timed),
            max(run["imbalance"]["work"] for run in runs),
            max(step["messages"]["most"] for step in steps),
            max(collectives),
            # A rebuild has two sparse exchanges, which the run on one rank does without.
            (max(collectives) - min(collectives)) / 2,
            max(step["bytes"]["most"] / surface for step, surface in zip(steps, surfaces, strict=True)),
        )

    def row(self, agents: float, ranks: int) -> list[str]:
        own, ordinary = agents / ranks, 1 - self.rebuilds
        sent = self.bytes_per_surface * own ** (2 / 3)
        collective = 2 * math.ceil(math.log2(ranks)) * LATENCY
        work = self.seconds_per_agent * (self.imbalance * own + sent / BYTES_PER_GHOST)
        network = self.messages * LATENCY + sent / BYTES_PER_SECOND + self.collectives * collective
        ordinary_bytes = sent / (ordinary + REBUILD_BYTES * self.rebuilds)
        halo = self.messages * LATENCY + ordinary_bytes / BYTES_PER_SECOND
        hidden = ordinary * min(halo + 2 * collective, self.contact_share * self.seconds_per_agent * own)
        step = work + network - hidden
        times = [f"{1000 * seconds:,.2f}" for seconds in (work, network, hidden, step)]
        return [f"{ranks:,}", f"{agents:,.0f}", *times, f"{self.seconds_per_agent * own / step:.0%}"]

    def sections(self) -> Iterator[str]:
        yield (
            "**A model, not a measurement.** "
            f"It takes t = {1e9 * self.seconds_per_agent:.1f} ns, f = {self.contact_share:.2f}, "
            f"i = {self.imbalance:.2f}, m = {self.messages:.1f}, c = {self.collectives:.1f}, "
            f"r = {self.rebuilds:.2f} "
            f"and s = {self.bytes_per_surface:.0f} bytes from runs,\n"
            f"and assumes L = {1e6 * LATENCY:g} µs and B = {BYTES_PER_SECOND / 1e6:.0f} MB/s."
        )
        head = (
            "Ranks",
            "Agents",
            "Work (ms)",
            "Network (ms)",
            "Hidden (ms)",
            "Step (ms)",
            "Efficiency",
        )
        counts = (100, 1000, 10_000)
        yield "Weak scaling, modelled:"
        yield table(head, (self.row(own * ranks, ranks) for own in (1e6, 1e5) for ranks in counts))
        yield "Strong scaling, modelled:"
        yield table(head, (self.row(agents, ranks) for agents in (1e10, 1e8) for ranks in counts))
        yield "10¹² agents, modelled:"
        yield table(head, (self.row(1e12, ranks) for ranks in (50_000, 1_000_000)))


def publish(setup: Setup, name: str, sections: Iterable[str]) -> None:
    text = "\n\n".join(sections)
    print(text, end="\n\n", flush=True)
    if setup.updates_docs:
        marked = re.compile(f"(?<=<!-- {name} -->\n).*?(?=<!-- end -->)", re.DOTALL)
        PAGE.write_text(marked.sub(lambda _: f"\n{text}\n\n", PAGE.read_text(), count=1))


def run(setup: Setup) -> None:
    print(f"traffic: counts for a rank and a step, mean / busiest, on up to {RANKS[-1]} ranks\n", flush=True)
    timed = [time_spheres(setup) for _ in range(setup.repeats)]
    runs = {workload: [count(setup, workload, ranks) for ranks in RANKS] for workload in WORKLOADS}
    publish(setup, "counts", (count_table(workload, runs[workload]) for workload in WORKLOADS))
    publish(setup, "cuts", [cut_table(build_program(setup, "cutting"))])
    publish(setup, "model", Model.fit(runs[SPHERES], timed).sections())


BENCHMARK = Benchmark(run)
