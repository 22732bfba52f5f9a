"""Runs holon as a user does. The program is named by $HOLON."""

import collections
import contextlib
import csv
import itertools
import json
import os
import shutil
import signal
import subprocess
import textwrap
from pathlib import Path

import h5py
import numpy as np
import pytest

ROOT = Path(__file__).parent.parent
SLURM_CANNOT_START = 125


def pytest_configure(config):
    """Gives each worker its own cores. Ranks that yield to another test would lose a time slice each time."""
    if worker := getattr(config, "workerinput", None):
        cores = sorted(os.sched_getaffinity(0))
        os.sched_setaffinity(0, cores[int(worker["workerid"][2:]) :: worker["workercount"]] or cores)


def only_message(done, status):
    messages = [line for line in done.stderr.splitlines() if line.startswith("holon: ")]
    assert (done.returncode, len(messages)) == (status, 1), done.stderr
    return messages[0]


def assert_same_course(run, other):
    assert run.checksum == other.checksum
    assert (run.folder / "series.csv").read_text() == (other.folder / "series.csv").read_text()
    assert contents(run.folder / "measures") == contents(other.folder / "measures")


def contents(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def steps_in(folder):
    return [int(path.stem[5:]) for path in sorted(folder.glob("*.h5"))]


class Results:
    """An output folder."""

    def __init__(self, folder, output=""):
        self.folder = folder
        self.output = output

    @property
    def summary(self):
        return json.loads((self.folder / "summary.json").read_text())

    @property
    def checksum(self):
        return self.summary["checksum"]

    @property
    def as_far(self):
        """The options that take another run to this one's last step."""
        return "--steps", self.summary["steps"]

    @property
    def measures(self):
        return self.summary["measures"]

    @property
    def series(self):
        """Each column of series.csv as an array."""
        with (self.folder / "series.csv").open(newline="") as file:
            names, *rows = csv.reader(file)
        return dict(zip(names, np.array(rows, dtype=float).T, strict=True))

    @property
    def snapshots(self):
        return sorted((self.folder / "snapshots").glob("*.h5"))

    def table(self, group, step=None):
        """A group's datasets in order of id, from the last snapshot or that of a step."""
        path = self.snapshots[-1] if step is None else self.folder / f"snapshots/step-{step:010}.h5"
        with h5py.File(path) as file:
            order = np.argsort(file[group]["id"][()])
            return {name: dataset[()][order] for name, dataset in file[group].items()}

    def agents(self, step=None):
        return self.table("agents", step)

    def meta_agents(self, step=None):
        return self.table("meta_agents", step)

    def tops(self):
        """Each agent's top-level meta-agent, after checking that the hierarchy adds up."""
        metas, parents = self.meta_agents(), self.agents()["parent"]
        above = dict(zip(metas["id"], metas["parent"], strict=True))
        sizes, found = dict.fromkeys(above, 0), []
        for node in parents:
            found.append(0)
            while node:
                sizes[node] += 1
                found[-1], node = node, above[node]
        assert list(sizes.values()) == list(metas["size"])
        children = collections.Counter([*parents, *metas["parent"]])
        assert all(children[node] >= 2 for node in above)
        assert (self.summary["subsumed"], self.summary["meta_agents"]) == (
            np.count_nonzero(found),
            len(above),
        )
        return np.array(found, dtype=np.uint64)


class Holon:
    def __init__(self, folder):
        self.program = os.environ.get("HOLON", str(ROOT / "build/holon"))
        self.launcher = "mpirun"
        self.folder = folder
        self.numbers = itertools.count()

    def write(self, name, text):
        path = self.folder / name
        path.write_text(textwrap.dedent(text).lstrip("\n"))
        return path

    def model(self, model):
        """The path of a model that is given as a path, an example's name, or YAML."""
        if isinstance(model, Path):
            return model
        if model.isidentifier():
            return ROOT / "examples" / f"{model}.yaml"
        return self.write(f"model-{next(self.numbers)}.yaml", model)

    def argv(self, *arguments, ranks=1):
        launcher = [self.launcher, "-n", str(ranks)] if ranks > 1 else []
        return [*launcher, self.program, *map(str, arguments)]

    def call(self, *arguments, ranks=1, env=None, timeout=300):
        return subprocess.run(
            self.argv(*arguments, ranks=ranks),
            cwd=self.folder,
            env=os.environ | (env or {}),
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=timeout,
        )

    @contextlib.contextmanager
    def started(self, *arguments, ranks=1, env=None):
        """The command, in a process group of its own, which is killed if it outlasts the block."""
        with subprocess.Popen(
            self.argv(*arguments, ranks=ranks),
            cwd=self.folder,
            env=os.environ | (env or {}),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            text=True,
            start_new_session=True,
        ) as process:
            try:
                yield process
            finally:
                if process.poll() is None:
                    os.killpg(process.pid, signal.SIGKILL)

    def preload(self, source):
        """The variables that put these C functions in place of the libraries' own."""
        path = self.write("preload.c", source)
        subprocess.run(["mpicc", "-shared", "-fPIC", "-o", path.with_suffix(".so"), path], check=True)
        return {"LD_PRELOAD": str(path.with_suffix(".so"))}

    def call_run(self, model, flags, ranks, env, out, parameters):
        out = out or self.folder / f"out-{next(self.numbers)}"
        settings = [word for name, value in parameters.items() for word in ("--set", f"{name}={value}")]
        return out, self.call("run", self.model(model), "--out", out, *settings, *flags, ranks=ranks, env=env)

    def run(self, model, *flags, ranks=1, env=None, out=None, **parameters):
        """A run that must succeed. Other keywords are parameters of the model."""
        out, done = self.call_run(model, flags, ranks, env, out, parameters)
        assert done.returncode == 0, done.stderr
        return Results(out, done.stdout + done.stderr)

    def refusal(self, model, *flags, ranks=1, out=None, **parameters):
        """The one message of a run that must end with the status for bad input."""
        _, done = self.call_run(model, flags, ranks, None, out, parameters)
        return only_message(done, 2)

    def under_slurm(self, session, **variables):
        """Runs a bash script, with the program in $holon, beside a private Slurm of one node."""
        site = self.write("site.yaml", "scheduler: slurm\n")
        variables |= {"holon": self.program, "HOLON_SITE": str(site), "WITH_SLURM_CPUS": "17"}
        argv = [ROOT / "tests/with-slurm", "bash", "-c", session]
        done = subprocess.run(
            argv, cwd=self.folder, env=os.environ | variables, capture_output=True, text=True
        )
        if done.returncode == SLURM_CANNOT_START:
            pytest.skip(done.stderr.splitlines()[-1])
        assert done.returncode == 0, done.stdout + done.stderr

    def fill_disk(self, model, kilobytes, *flags, ranks=1):
        """Runs on a small disk of its own, and returns the error and a copy of what was left there."""
        (self.folder / "disk").mkdir()
        isolate = ["unshare", "--mount"] + (["--map-root-user"] if os.geteuid() else [])
        mount = f"mount -t tmpfs -o size={kilobytes}k small disk"
        if (
            not shutil.which("unshare")
            or subprocess.run([*isolate, *mount.split()], cwd=self.folder).returncode
        ):
            pytest.skip("a small disk cannot be mounted here")
        script = f'{mount} && "$@"; status=$?; cp -r disk left; exit $status'
        argv = self.argv("run", self.model(model), "--out", "disk", *flags, ranks=ranks)
        command = [*isolate, "sh", "-c", script, "sh", *argv]
        done = subprocess.run(command, cwd=self.folder, capture_output=True, text=True, timeout=60)
        message = only_message(done, 1)
        assert "No space left on device" in message
        return message, self.folder / "left"


@pytest.fixture
def holon(tmp_path):
    return Holon(tmp_path)
