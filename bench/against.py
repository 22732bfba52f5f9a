"""Times the present program against that of an earlier commit, on the present models."""

import math
import re
import statistics
import tempfile
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from bench.earlier import Commit
from bench.harness import BenchmarkError, Setup, cores, run_holon
from bench.workloads import Workload

ROW = "{:<20}{:>5}{:>9}{:>9}{:>10}  {:<16}{:<16}{}"
HEAD = ("workload", "ranks", "then s", "now s", "now/then", "95% interval", "difference", "checksums")


@dataclass(frozen=True)
class Outcome:
    seconds: float
    checksum: str


class CannotRun(Exception):
    """`side` is "then" or "now"."""

    def __init__(self, side: str, error: BenchmarkError) -> None:
        # holon's own message is among mpirun's.
        message = re.search(r"^holon: (?!warning)(.*)", str(error), re.MULTILINE)
        super().__init__(message[1] if message else " ".join(str(error).split()))
        self.side = side


def student_t(freedom: int) -> float:
    """The quantile for a 95% interval. The series is right to 0.2%."""
    exact = {1: 12.706, 2: 4.303, 3: 3.182, 4: 2.776}
    return exact.get(freedom, 1.96 + 2.372 / freedom + 3.3 / freedom**2)


@dataclass(frozen=True)
class Ratio:
    """The geometric mean over the turns, and its 95% interval. One turn gives no interval."""

    mean: float
    interval: tuple[float, float] | None

    @classmethod
    def of(cls, now: Sequence[float], then: Sequence[float]) -> "Ratio":
        logs = [math.log(a / b) for a, b in zip(now, then, strict=True)]
        mean = statistics.fmean(logs)
        if len(logs) == 1:
            return cls(math.exp(mean), None)
        margin = student_t(len(logs) - 1) * statistics.stdev(logs) / math.sqrt(len(logs))
        return cls(math.exp(mean), (math.exp(mean - margin), math.exp(mean + margin)))

    @property
    def verdict(self) -> str:
        if not self.interval:
            return "unknown"
        low, high = self.interval
        return "slower" if low > 1 else "faster" if high < 1 else "not measurable"


def time_workload(setup: Setup, workload: Workload) -> Outcome:
    options = [word for key, value in workload.parameters.items() for word in ("--set", f"{key}={value}")]
    options += ["--steps", str(workload.steps), *workload.options]
    for phase, option in ("output", "--snapshot-every"), ("checkpoints", "--checkpoint-every"):
        if phase not in workload.writes:
            options += [option, "0"]
    with tempfile.TemporaryDirectory(prefix="holon-bench-") as folder:
        model = workload.model
        if isinstance(model, str):
            text, model = model, Path(folder, "workload.yaml")
            model.write_text(text)
        try:
            summary = run_holon(setup, workload.ranks, model, Path(folder, "run"), options)
            written = [summary["seconds"][phase] for phase in workload.writes]
            return Outcome(summary["step_seconds"] + sum(written), summary["checksum"])
        except (FileNotFoundError, KeyError) as error:
            raise BenchmarkError(f"its summary.json cannot be used: {error}") from None


def take_fair_turns(programs: Mapping[str, Callable[[], Outcome]], repeats: int) -> dict[str, list[Outcome]]:
    """They also take turns to go first, so that a drift in the machine's speed favours neither."""
    outcomes: dict[str, list[Outcome]] = {side: [] for side in programs}
    for turn in range(repeats):
        for side in reversed(list(programs)) if turn % 2 else programs:
            try:
                outcomes[side].append(programs[side]())
            except BenchmarkError as error:
                raise CannotRun(side, error) from None
    return outcomes


def findings(now: Sequence[Outcome], then: Sequence[Outcome]) -> list[str]:
    """The cells of a row, from the times on."""
    before, after = ([run.seconds for run in runs] for runs in (then, now))
    ratio = Ratio.of(after, before)
    old, new = ({run.checksum for run in runs} for runs in (then, now))
    return [
        *(f"{value:.3f}" for value in (statistics.median(before), statistics.median(after), ratio.mean)),
        "{:.3f} to {:.3f}".format(*ratio.interval) if ratio.interval else "none",
        ratio.verdict,
        "vary between runs" if len(old) > 1 or len(new) > 1 else "same" if old == new else "differ",
    ]


def compare(now: Setup, then: Setup, workloads: Mapping[str, Workload]) -> None:
    """Print a row for each workload. Only a failure of the present program is an error."""
    print(ROW.format(*HEAD), flush=True)
    failed = []
    for name, workload in workloads.items():
        workload = replace(workload, ranks=min(workload.ranks, cores()))
        # The present program goes first, so that a broken workload is not blamed on the earlier one.
        programs = {
            "now": partial(time_workload, now, workload),
            "then": partial(time_workload, then, workload),
        }
        try:
            print(
                ROW.format(name, workload.ranks, *findings(**take_fair_turns(programs, now.repeats))),
                flush=True,
            )
        except CannotRun as failure:
            program = "the earlier commit" if failure.side == "then" else "the present program"
            print(f"{name:<20}{program} cannot run it: {failure}", flush=True)
            if failure.side == "now":
                failed.append(name)
    if failed:
        raise BenchmarkError(f"the present program failed on {', '.join(failed)}")


def run(setup: Setup, commit: Commit, workloads: Mapping[str, Workload]) -> None:
    earlier = commit.build(setup.cache, setup.holon.parent)
    turns = f"{setup.repeats} turn{'s' * (setup.repeats > 1)}"
    print(f"The working tree (now) against {commit} (then), over {turns}")
    compare(setup, replace(setup, holon=earlier), workloads)
