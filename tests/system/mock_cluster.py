"""Stand-ins for the commands of Slurm, PBS and LSF. Jobs wait until a test runs them.

Run as a program, this is the command named by its first argument.
"""

import json
import os
import re
import shlex
import subprocess
import sys
import time
from pathlib import Path

# The commands that submit, cancel and list jobs, and the variables with a job's id and its index in an array.
DIALECTS = {
    "slurm": ("sbatch", "scancel", "squeue", "SLURM_JOB_ID", "SLURM_ARRAY_TASK_ID"),
    "pbs": ("qsub", "qdel", "qstat", "PBS_JOBID", "PBS_ARRAY_INDEX"),
    "lsf": ("bsub", "bkill", "bjobs", "LSB_JOBID", "LSB_JOBINDEX"),
}

# With --wall-time 0.001, each job takes one step.
WALKERS = """
    name: walkers
    parameters: {agents: 20, pace: 0.1, note: none, start: }
    space: {size: [10, 10]}
    time: {steps: 3}
    types: {walker: {rules: [{do: random_walk(pace)}]}}
    start: [{add: {walker: agents}}, {file: start, if: given(start)}]
    measures: {across: mean(position.x)}
"""
ONE_STEP = ("--wall-time", "0.001")
ENDLESS = ("--steps", "2000000000")


def wait_for(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.05)


def status_of(holon, folder, env=None):
    done = holon.call("status", folder, "--json", env=env)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def load_jobs(folder):
    return [json.loads(path.read_text()) for path in sorted(folder.glob("*.json"))]


def save_job(folder, job, **changes):
    draft = folder / f"{os.getpid()}.part"
    draft.write_text(json.dumps(job | changes))
    draft.replace(folder / f"{job['number']}.json")


class Cluster:
    def __init__(self, holon, scheduler):
        self.holon = holon
        self.folder = holon.folder / "cluster"
        self.folder.mkdir()
        *commands, self.id_variable, self.index_variable = DIALECTS[scheduler]
        for command in commands:
            words = shlex.join([sys.executable, "-S", __file__, command, str(self.folder)])
            self.install(command, f'exec {words} "$@"')
        self.install("sacct", "echo 'Slurm accounting storage is disabled' >&2; exit 1")
        site = self.folder / "site.yaml"
        site.write_text(f"scheduler: {scheduler}\n")
        self.env = {"PATH": f"{self.folder}:{os.environ['PATH']}", "HOLON_SITE": str(site)}

    def install(self, command, body):
        (self.folder / command).write_text(f"#!/bin/bash\n{body}\n")
        (self.folder / command).chmod(0o755)

    def wrap(self, command, body):
        """Puts a script in the command's place, which has the command as `real` and this folder in $here."""
        real = (self.folder / command).read_text().splitlines()[-1].removeprefix("exec ")
        self.install(command, f"here={shlex.quote(str(self.folder))}\nreal() {{ {real}; }}\n{body}")

    def call(self, *arguments):
        return self.holon.call(*arguments, env=self.env)

    def succeed(self, *arguments):
        done = self.call(*arguments)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def status(self, folder="out"):
        return status_of(self.holon, folder, self.env)

    @property
    def jobs(self):
        return load_jobs(self.folder)

    @property
    def waiting(self):
        return [job for job in self.jobs if job["state"] == "waiting"]

    def start(self, job, index=0):
        save_job(self.folder, job, state="running")
        variables = {self.id_variable: job["id"], self.index_variable: str(index)}
        return subprocess.Popen(
            ["bash", "-c", job["script"]],
            cwd="/",
            env=os.environ | self.env | variables,
            start_new_session=True,
        )

    def end(self, job, state="ended"):
        save_job(self.folder, job, state=state)

    def run_next(self):
        job = self.waiting[0]
        for index in range(1, job["elements"] + 1) or [0]:
            assert self.start(job, index).wait(120) in (0, 1, 2)
        self.end(job)

    def drain(self):
        """Runs jobs until none waits, and returns how many."""
        for count in range(20):
            if not self.waiting:
                return count
            self.run_next()
        raise AssertionError("the jobs do not end")


def submit(command, folder, arguments):
    if (folder / "full").exists():
        sys.exit(f"{command}: too many jobs")
    line = " ".join(arguments)
    array = re.search(r"(?:--array=|-J |\[)1-(\d+)", line)
    after = re.search(r"(?:afterany:|ended\()([^ )]+)", line)
    number = 100 + len(load_jobs(folder))
    name = f"{number}{'[]' if array else ''}.server" if command == "qsub" else str(number)
    script = sys.stdin.read() if command == "bsub" else Path(arguments[-1]).read_text()
    job = {"number": number, "id": name, "arguments": arguments, "script": script, "state": "waiting"}
    save_job(folder, job, elements=int(array[1]) if array else 0, after=after and after[1])
    print("42 node hours are left in your budget")
    print(f"Job <{name}> is submitted to default queue <normal>." if command == "bsub" else name)


def describe(command, job, arguments):
    histories = {"--states=all": "CANCELLED None N/A", "-x": "    substate = 91", "exit_reason": "TERM_OWNER"}
    if asked := histories.keys() & arguments:
        # "deleted" is a job that a user has cancelled, and that the scheduler remembers.
        print(histories[asked.pop()] if job and job["state"] == "deleted" else "")
        return
    if "pend_reason" in arguments:
        print("-")
        return
    if job is None or job["state"] not in ("waiting", "running"):
        gone = {"squeue": "Invalid job id specified", "qstat": "Unknown Job Id", "bjobs": "Job is not found"}
        sys.exit(gone[command])
    states = {
        "squeue": ("PENDING", "RUNNING"),
        "qstat": ("    job_state = H", "    job_state = R"),
        "bjobs": ("PEND", "RUN"),
    }
    print(states[command][job["state"] == "running"])


def main(command, folder, *arguments):
    folder = Path(folder)
    job = next((job for job in load_jobs(folder) if job["id"] in arguments), None)
    if command in ("sbatch", "qsub", "bsub"):
        submit(command, folder, arguments)
    elif command in ("squeue", "qstat", "bjobs"):
        describe(command, job, arguments)
    elif job and job["state"] in ("waiting", "running"):
        save_job(folder, job, state="cancelled")


if __name__ == "__main__":
    main(*sys.argv[1:])
