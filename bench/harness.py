"""What benchmarks share: launching programs on equal terms, taking turns, and the report."""

import json
import os
import shlex
import statistics
import subprocess
import tempfile
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

ROOT = Path(__file__).resolve().parent.parent

Result = TypeVar("Result")


class BenchmarkError(Exception):
    """A program failed, or the programs did not do the same work."""


@dataclass(frozen=True)
class Setup:
    holon: Path
    cache: Path
    repeats: int
    updates_docs: bool = False


@dataclass(frozen=True)
class Peer:
    """A conda-forge package, which ./dev installs in a folder of the cache."""

    folder: str
    program: str
    spec: str

    def path(self, setup: Setup) -> Path:
        return setup.cache / self.folder / "bin" / self.program


@dataclass(frozen=True)
class Benchmark:
    run: Callable[[Setup], None]
    peers: Sequence[Peer] = ()
    debian_packages: Sequence[str] = ()


@dataclass(frozen=True)
class Timing:
    """One run. Its seconds are those spent in steps, without set-up and output."""

    seconds: float
    agent_steps: int
    measures: Mapping[str, float]

    @property
    def nanoseconds(self) -> float:
        return 1e9 * self.seconds / self.agent_steps


def processors_by_core() -> dict[str, int]:
    """One processor of each core that this process may use. Hardware threads count once, as for mpirun."""
    topology = "/sys/devices/system/cpu/cpu{}/topology/thread_siblings_list"
    return {Path(topology.format(cpu)).read_text(): cpu for cpu in os.sched_getaffinity(0)}


def cores() -> int:
    return len(processors_by_core())


def mpirun(ranks: int, command: Sequence[str | Path], mpi_folder: Path | None = None) -> str:
    """Run with a core for each rank and return the output. `mpi_folder` holds a peer's own mpirun."""
    environment = dict(os.environ, OMPI_MCA_mpi_yield_when_idle="0", OMP_NUM_THREADS="1")
    # The test settings that let ranks share cores would cost time here.
    environment.pop("OMPI_MCA_rmaps_base_oversubscribe", None)
    environment.pop("OMPI_MCA_hwloc_base_binding_policy", None)
    if mpi_folder:
        environment["PATH"] = f"{mpi_folder}{os.pathsep}{environment['PATH']}"
    # mpirun would put every run that side_by_side() starts on the first core.
    binding = "core" if len(os.sched_getaffinity(0)) > 1 else "none"
    words = ["mpirun", "-n", str(ranks), "--bind-to", binding, *map(str, command)]
    result = subprocess.run(words, env=environment, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    if result.returncode != 0:
        raise BenchmarkError(f"{shlex.join(words)} failed:\n{result.stdout}{result.stderr}")
    return result.stdout


def build_program(setup: Setup, name: str) -> Path:
    """Build one of the programs in bench/Makefile.am, beside holon."""
    words = ["make", "--silent", "-C", str(setup.holon.parent), f"bench/{name}"]
    done = subprocess.run(words, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    if done.returncode != 0:
        raise BenchmarkError(f"{shlex.join(words)} failed:\n{done.stdout}{done.stderr}")
    return setup.holon.parent / "bench" / name


def example(name: str) -> Path:
    return ROOT / "examples" / f"{name}.yaml"


def run_holon(setup: Setup, ranks: int, model: Path, out: Path, options: Sequence[str]) -> Any:
    """Return the run's summary."""
    mpirun(ranks, [setup.holon, "run", model, "--out", out, *options])
    return json.loads((out / "summary.json").read_text())


def time_holon(setup: Setup, ranks: int, model: str | Path, steps: int, **parameters: object) -> Timing:
    """The model is a file, or the name of an example."""
    with tempfile.TemporaryDirectory(prefix="holon-bench-") as out:
        options = [word for key, value in parameters.items() for word in ("--set", f"{key}={value}")]
        options += ["--steps", str(steps), "--snapshot-every", "0", "--checkpoint-every", "0"]
        summary = run_holon(
            setup, ranks, example(model) if isinstance(model, str) else model, Path(out), options
        )
    return Timing(summary["step_seconds"], summary["agent_steps"], summary["measures"])


def side_by_side(programs: Iterable[Callable[[], Result]]) -> list[Result]:
    """Run programs of one rank at once, each on its own core, as far as there are cores."""
    free = list(processors_by_core().values())
    with ThreadPoolExecutor(len(free), initializer=lambda: os.sched_setaffinity(0, {free.pop()})) as pool:
        return [running.result() for running in [pool.submit(program) for program in programs]]


def take_turns(programs: Mapping[str, Callable[[], Timing]], repeats: int) -> dict[str, list[Timing]]:
    """Alternate the programs, so that a change in the machine's load falls on them all."""
    timings: dict[str, list[Timing]] = {name: [] for name in programs}
    for _ in range(repeats):
        for name, program in programs.items():
            timings[name].append(program())
    return timings


def print_timings(timings: Mapping[str, Sequence[Timing]], measures: Sequence[str]) -> None:
    columns = ["median s", "fastest s", "slowest s", "ns/agent-step", *measures]
    print(" " * 10 + "".join(f"{column:>15}" for column in columns))
    for name, runs in timings.items():
        seconds = [run.seconds for run in runs]
        cells = [f"{value:.3f}" for value in (statistics.median(seconds), min(seconds), max(seconds))]
        cells.append(f"{statistics.median(run.nanoseconds for run in runs):.1f}")
        cells += [f"{runs[-1].measures[measure]:.6g}" for measure in measures]
        print(f"  {name:<8}" + "".join(f"{cell:>15}" for cell in cells))


def print_ratio(sentence: str, above: Sequence[Timing], below: Sequence[Timing]) -> None:
    """Put the ratio of the median times for an agent-step in the sentence, and add its spread."""
    medians = [statistics.median(run.nanoseconds for run in runs) for runs in (above, below)]
    turns = [a.nanoseconds / b.nanoseconds for a, b in zip(above, below, strict=True)]
    spread = f"{min(turns):.2f} to {max(turns):.2f} over {len(turns)} turns" if len(turns) > 1 else "1 turn"
    print(f"  {sentence.format(f'{medians[0] / medians[1]:.2f}')} ({spread})", flush=True)


def require_same_work(ours: Timing, theirs: Timing, measures: Sequence[str], tolerance: float) -> None:
    if ours.agent_steps != theirs.agent_steps:
        raise BenchmarkError(f"holon made {ours.agent_steps} agent-steps and its peer {theirs.agent_steps}")
    require_same_measures(ours, theirs, measures, tolerance)


def require_same_measures(ours: Timing, theirs: Timing, measures: Sequence[str], tolerance: float) -> None:
    for measure in measures:
        difference = abs(ours.measures[measure] / theirs.measures[measure] - 1)
        if not difference <= tolerance:
            raise BenchmarkError(f"{measure} differs by {difference:.1%}, so the times are not comparable")


def compare(
    peer: str,
    run_peer: Callable[[], Timing],
    run_ours: Callable[[], Timing],
    repeats: int,
    measures: Sequence[str],
    tolerance: float,
) -> None:
    """Print both programs' times and, if their measures agree within the relative tolerance, the ratio."""
    timings = take_turns({peer: run_peer, "holon": run_ours}, repeats)
    print_timings(timings, measures)
    theirs, ours = timings[peer], timings["holon"]
    require_same_work(ours[-1], theirs[-1], measures, tolerance)
    print_ratio(f"holon runs at {{}}x the speed of {peer}", theirs, ours)
