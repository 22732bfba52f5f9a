"""Spheres on two ranks that share only TCP, over a cable with and without delay, against the release.

Each rank is in a network namespace that the run makes for itself, and that has no way out.
"""

import json
import os
import shlex
import subprocess
import tempfile
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from bench.earlier import Commit
from bench.harness import (
    ROOT,
    Benchmark,
    BenchmarkError,
    Setup,
    Timing,
    build_program,
    cores,
    example,
    print_ratio,
    print_timings,
    processors_by_core,
    require_same_work,
    take_turns,
)
from bench.release import PACKAGES, RELEASE

CELLS, STEPS = 64, 200
# In microseconds, each way.
DELAYS = (0, 250, 1000)
HOSTS, SUBNET = ("192.0.2.1", "192.0.2.2"), "192.0.2.0/24"

VETH = 'ip link add name here type veth peer name there && exec "$@"'
# Large frames keep the slow cable's own work small, which it does on the ranks' cores.
TWO_NODES = f"""
set -e
mount -t tmpfs private /run
ip netns add far
ip link set dev there netns far
ip address add {HOSTS[0]}/24 dev here
ip -n far address add {HOSTS[1]}/24 dev there
for link in lo here; do ip link set dev $link mtu 65000 up; done
for link in lo there; do ip -n far link set dev $link mtu 65000 up; done
exec "$@"
"""
REMOTE_SHELL = """#!/bin/sh
shift
exec ip netns exec far unshare --uts --ipc sh -c "hostname far && mount -t tmpfs private /dev/shm && $*"
"""


def launcher(folder: Path, command: Sequence[str]) -> list[str]:
    """mpirun takes the namespaces for two machines, and would bind both ranks to the first core."""
    shell = folder / "remote-shell"
    shell.write_text(REMOTE_SHELL)
    shell.chmod(0o755)
    settings = {
        "plm_rsh_agent": str(shell),
        "pml": "ob1",
        "btl": "self,tcp",
        "btl_tcp_if_include": SUBNET,
        "oob_tcp_if_include": SUBNET,
        "mpi_yield_when_idle": "0",
    }
    options = [word for setting in settings.items() for word in ("--mca", *setting)]
    near, far = (
        ["-n", "1", "--host", host, "taskset", "--cpu-list", str(processor), *command]
        for host, processor in zip(HOSTS, processors_by_core().values(), strict=False)
    )
    return ["mpirun", "--bind-to", "none", *options, *near, ":", *far]


def time_over(cable: Sequence[str], holon: Path) -> Timing:
    """The cable is a command that makes the devices `here` and `there`, and runs its arguments."""
    with tempfile.TemporaryDirectory(prefix="holon-bench-") as folder:
        out = Path(folder, "run")
        command = [str(holon), "run", str(example("spheres")), "--out", str(out), "--set", f"cells={CELLS}"]
        command += ["--steps", str(STEPS), "--snapshot-every", "0", "--checkpoint-every", "0"]
        isolate = ["unshare", "--net", "--mount", *(["--map-root-user"] if os.geteuid() else [])]
        words = [*isolate, *cable, "sh", "-c", TWO_NODES, "sh", *launcher(Path(folder), command)]
        done = subprocess.run(words, stdin=subprocess.DEVNULL, capture_output=True, text=True)
        if done.returncode != 0:
            raise BenchmarkError(
                f"{shlex.join(command)} failed in two namespaces:\n{done.stdout}{done.stderr}"
            )
        if "slow_cable:" in done.stderr:
            raise BenchmarkError(f"{done.stderr.strip()}; run this benchmark as root")
        summary = json.loads((out / "summary.json").read_text())
    return Timing(summary["step_seconds"], summary["agent_steps"], summary["measures"])


def compare(setup: Setup, release: Path, delay: int) -> None:
    print(f"{delay} µs of added delay each way", flush=True)
    cable = [str(build_program(setup, "slow_cable")), str(delay)] if delay else ["sh", "-c", VETH, "sh"]
    programs = {"release": partial(time_over, cable, release), "now": partial(time_over, cable, setup.holon)}
    timings = take_turns(programs, setup.repeats)
    print_timings(timings, ["pressure"])
    require_same_work(timings["now"][-1], timings["release"][-1], ["pressure"], 0.02)
    print_ratio("holon runs at {}x the speed of the release", timings["release"], timings["now"])


def run(setup: Setup) -> None:
    print(f"network: {CELLS**3:,} spheres on two ranks, joined by TCP, against {RELEASE}", flush=True)
    if cores() < 2:
        print("  skipped: each rank needs a core")
        return
    release = Commit.find(ROOT, RELEASE).build(setup.cache, setup.holon.parent)
    for delay in DELAYS:
        compare(setup, release, delay)


BENCHMARK = Benchmark(run, debian_packages=PACKAGES)
