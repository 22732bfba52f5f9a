"""Random commands on one folder lose no result that was not to be replaced, and `status` is true."""

import contextlib
import csv
import functools
import json
import os
import random
import re
import signal
import time
from dataclasses import dataclass
from pathlib import Path

import h5py
import numpy as np
import pytest
from conftest import Holon, steps_in

MODEL = """
    parameters: {pace: 1}
    space: {size: [10, 10], periodic: true}
    time: {steps: 100}
    types: {walker: {radius: 0.3, rules: [{do: random_walk(0.1 * pace)}]}}
    start: [{add: {walker: 20}}]
    observers: {adhesion: {enabled: false}}
    measures: {across: mean(position.x)}
    output: {frames: {every: 50, per_file: 3}}
"""
MODELS_OWN_STEPS, STEPS, PACES = 100, [50, 150, 250, 400], [1, 2]
# Sequences to a test. $HOLON_SEEDS, as in 1-500, chooses other tests.
BATCH = 10
FIRST, LAST = map(int, os.environ.get("HOLON_SEEDS", "1-30").split("-"))


@dataclass
class Command:
    name: str
    mode: str = ""
    steps: int | None = None
    pace: int | None = None
    more: tuple = ()

    def words(self, model, out):
        words = [self.name, model, "--out", out, *self.more, *([self.mode] if self.mode else [])]
        words += ["--steps", self.steps] if self.steps else []
        return words + (["--set", f"pace={self.pace}"] if self.pace else [])


def draw_command(draw, usual):
    name = usual if draw.random() < 0.75 else draw.choice(["run", "compare", "sweep"])
    modes = {
        "run": ["", "--overwrite", *["--resume"] * 5],
        "compare": ["", "--overwrite"],
        "sweep": ["", "", "--overwrite"],
    }
    more = {"run": (), "compare": ("--seeds", 1), "sweep": ("--seeds", draw.randint(1, 2), "--jobs", 2)}[name]
    if name != "compare":
        for option in (
            ("--snapshot-every", draw.choice([0, 50, 100])),
            ("--checkpoint-every", draw.choice([0, 70])),
        ):
            more += option if draw.random() < 0.4 else ()
        more += ("--wall-time", 0.001) if draw.random() < 0.15 else ()
    pace = draw.choice(PACES) if draw.random() < 0.2 else None
    return Command(name, draw.choice(modes[name]), draw.choice([None, None, None, *STEPS]), pace, more)


def rows_of(run):
    with contextlib.suppress(FileNotFoundError):
        return (run / "series.csv").read_text().split("\n")[1:-1]
    return []


def positions_in(group):
    return group["agents/position"][()][np.argsort(group["agents/id"][()])].tobytes()


@functools.cache
def states_in(path, _version):
    with h5py.File(path) as file:
        moments = [file] if "agents" in file else file.values()
        return [(int(moment.attrs["step"]), positions_in(moment)) for moment in moments]


def results_of(run):
    found = {("row", step, row) for step, row in enumerate(rows_of(run))}
    for kind in "snapshots", "frames":
        states = [
            state for path in (run / kind).glob("*.h5") for state in states_in(path, path.stat().st_mtime_ns)
        ]
        assert len(set(states)) == len(states)
        found |= {(kind, *state) for state in states}
    return found


def runs_in(out):
    return [out, *out.glob("runs/seed-*"), *out.glob("seed-*/*")]


def all_results(out):
    found = {(run, *result) for run in runs_in(out) for result in results_of(run)}
    return found | {(path, path.read_bytes()) for path in out.glob("compare.json")}


@functools.cache
def plain_results(folder, pace, seed, abstraction):
    """Of one run that nothing disturbs."""
    (folder / f"{pace}-{seed}-{abstraction}").mkdir()
    holon = Holon(folder / f"{pace}-{seed}-{abstraction}")
    flags = "--steps", max(STEPS), "--seed", seed, "--snapshot-every", 50, "--abstraction", abstraction
    return results_of(holon.run(MODEL, *flags, pace=pace).folder)


def has_live_process(group):
    for path in Path("/proc").glob("[0-9]*/stat"):
        with contextlib.suppress(OSError):
            state, _, found = path.read_text().rpartition(")")[2].split()[:3]
            if int(found) == group and state != "Z":
                return True
    return False


class Trial:
    def __init__(self, holon, references, seed):
        self.holon, self.references, self.draw = holon, references, random.Random(seed)
        self.model, self.out = holon.model(MODEL), holon.folder / f"sequence-{seed}"
        self.history, self.has_overwritten = [], False
        # The last steps that the folder may be meant to reach: after a kill, it is not known which.
        self.goals = {MODELS_OWN_STEPS}

    def start(self, command):
        return self.holon.started(
            *command.words(self.model, self.out), env={"TMPDIR": str(self.holon.folder)}
        )

    def status(self):
        done = self.holon.call("status", self.out, "--json")
        return json.loads(done.stdout) if done.returncode == 0 else {"state": None}

    def kill(self, process):
        """At some moment from its lock to its end."""
        while process.poll() is None and not list(self.out.glob(f".lock-*-{process.pid}-*")):
            time.sleep(0.001)
        time.sleep(self.draw.choice([0.003, 0.02, 0.06]) * self.draw.random())
        with contextlib.suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()
        while has_live_process(process.pid):
            time.sleep(0.002)

    def carry_out(self, commands, kills):
        with contextlib.ExitStack() as stack:
            processes = [stack.enter_context(self.start(command)) for command in commands]
            if kills:
                self.kill(processes[0])
            said = [process.stderr.read() for process in processes]
            statuses = [process.wait() for process in processes]
        self.history.append((commands, statuses, said))
        assert set(statuses) <= {0, 2, 75, -signal.SIGKILL}
        return statuses

    def note_goals(self, commands, statuses, was_empty):
        taken = [command for command, status in zip(commands, statuses, strict=True) if status != 2]
        is_sure = len(taken) == 1 and -signal.SIGKILL not in statuses
        for command in taken:
            starts_anew = command.mode == "--overwrite" or (command.name != "sweep" and not command.mode)
            asked = {command.steps} if command.steps else {MODELS_OWN_STEPS} if starts_anew else self.goals
            if not command.steps and was_empty:
                asked = asked | {MODELS_OWN_STEPS}
            # A finished run stays as it is, if it is asked for fewer steps.
            stays = {goal for goal in self.goals if goal > min(asked) and command.mode == "--resume"}
            self.goals = asked | (stays if is_sure else self.goals)

    def check_results(self):
        assert not list(self.out.rglob("superseded*"))
        kinds = [
            bool(rows_of(self.out)),
            any(map(rows_of, self.out.glob("seed-*/*"))),
            (self.out / "sweep.json").exists(),
        ]
        assert sum(kinds) <= 1
        for run in runs_in(self.out):
            if (run / "provenance.json").exists():
                record = json.loads((run / "provenance.json").read_text())
                abstraction = "on" if run.name == "on" else "off"
                pace = int(record["parameters"]["pace"])
                assert results_of(run) <= plain_results(self.references, pace, record["seed"], abstraction)

    def check_run_status(self, run, status):
        summary = json.loads((run / "summary.json").read_text()) if (run / "summary.json").exists() else {}
        if status["state"] == "done":
            assert summary["finished"] and summary["steps"] == status["step"] == len(rows_of(run)) - 1
            assert status["step"] in self.goals
        elif status["state"] == "stopped" and re.search("wall time", status["reason"]):
            assert status["step"] < status["steps"]

    def check_status(self, status):
        assert status["state"] in {None, "done", "stopped", "failed"}
        assert status["state"] or not all_results(self.out)
        if "members" in status:
            for member in status["members"]:
                self.check_run_status(self.out / member["folder"], member)
            assert (status["state"] == "done") == all(
                member["state"] == "done" for member in status["members"]
            )
            assert len({member["step"] for member in status["members"] if member["state"] == "done"}) <= 1
        elif (self.out / "compare.json").exists():
            assert status["state"] == "done" and all(
                len(rows_of(run)) - 1 in self.goals for run in self.out.glob("seed-*/*")
            )
        else:
            self.check_run_status(self.out, status)

    def check_tables(self):
        with contextlib.suppress(FileNotFoundError), (self.out / "runs.csv").open(newline="") as file:
            assert len({row["final_step"] for row in csv.DictReader(file) if row["state"] == "done"}) <= 1

    def take_turn(self, usual):
        how = self.draw.choice(["alone", "alone", "killed", "two"])
        commands = [draw_command(self.draw, usual) for _ in range(1 + (how == "two"))]
        if self.draw.random() < 0.1:
            for path in self.out.rglob("checkpoints/*"):
                path.unlink()
        results, before = all_results(self.out), self.status()
        # The user has asked to replace these, with a sweep that did not get to them.
        given_up = {
            run for run in runs_in(self.out) if self.has_overwritten and (run / "job/overwrite").exists()
        }
        saved = {
            run: max(steps_in(run / "checkpoints"), default=-1) for run in set(runs_in(self.out)) - given_up
        }
        statuses = self.carry_out(commands, how == "killed")
        self.note_goals(commands, statuses, not results)
        after = self.status()
        if any(
            command.mode == "--overwrite" and status != 2
            for command, status in zip(commands, statuses, strict=True)
        ):
            self.has_overwritten = True
        else:
            assert {result[0] for result in results - all_results(self.out)} <= given_up
            assert all(max(steps_in(run / "checkpoints"), default=-1) >= step for run, step in saved.items())
        if set(statuses) == {2}:
            assert after == before and all_results(self.out) == results
        elif -signal.SIGKILL not in statuses:
            assert after["state"] in {{0: "done", 75: "stopped"}.get(status) for status in statuses} - {None}
        self.check_results()
        self.check_status(after)
        self.check_tables()

    def run(self):
        usual = self.draw.choice(["run", "run", "run", "compare", "sweep"])
        try:
            for _ in range(self.draw.randint(3, 6)):
                self.take_turn(usual)
        except AssertionError as failure:
            failure.add_note("\n".join([str(self.out), *map(str, self.history)]))
            raise


@pytest.fixture(scope="module")
def references(tmp_path_factory):
    return tmp_path_factory.mktemp("references")


@pytest.mark.parametrize(
    "batch", [pytest.param(batch, marks=[pytest.mark.slow] * (batch > 1)) for batch in range(FIRST, LAST + 1)]
)
def test_no_sequence_of_commands_loses_a_result(holon, references, batch):
    for seed in range(BATCH * batch, BATCH * (batch + 1)):
        Trial(holon, references, seed).run()
