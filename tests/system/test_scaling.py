"""What must hold for holon to leave one machine: bounded traffic, even work, and no shared memory."""

import os
import shutil
import subprocess

import pytest
from conftest import Results
from pytest import approx

NO_FILES = ("--snapshot-every", 0, "--checkpoint-every", 0)

# Sticky agents that breed, so that mail, ids, components and bodies all have work to do.
COLONY = """
parameters: {side: 30, agents: 1500}
space: {size: side}
time: {step: 0.01, steps: 12}
motion: {temperature: 0.01}
types:
  cell:
    radius: 0.5
    cohesion: 3
    state: {pokes: 0}
    rules: [{when: chance(0.01), do: [spawn(cell), for cell touching do other.pokes += 1]}]
start: [{add: {cell: agents}, in: {sphere: {at: [0.37 * side, 0.41 * side, 0.59 * side], radius: 11}}}]
observers: {adhesion: {schedule: fixed, wait: 0, threshold: 2, learn_every: 5}}
measures: {largest: max(cluster_size())}
"""


def test_two_ranks_count_what_they_send(holon):
    # Each rank has half of a walled 40 x 40 lattice, and sees one row of the other's.
    model = """
space: {size: [40, 40]}
time: {steps: 20}
types: {ball: {radius: 0.3}}
contacts: {stiffness: 0.01}
start: [{lattice: 1}]
"""
    alone, run = holon.run(model), holon.run(model, ranks=2)
    counts = run.summary["per_rank_and_step"]
    assert counts["messages"] == {"mean": 1, "most": 1}
    # What stays as it is costs a byte for each word of a position. A random step of 1e-4 costs 16 bits or so.
    assert counts["bytes"]["mean"] == 4
    shaken = holon.run(model + "motion: {temperature: 5e-9}", ranks=2).summary["per_rank_and_step"]
    assert shaken["bytes"]["mean"] == approx(40 * 2 * 2, rel=0.3)
    assert 1 <= counts["collectives"]["most"] < 5
    assert alone.summary["per_rank_and_step"]["bytes"]["most"] == 0
    assert alone.summary["imbalance"] == {"work": 1, "time": 1}
    assert (
        5e6 < run.summary["per_rank"]["peak_bytes"]["mean"] <= run.summary["per_rank"]["peak_bytes"]["most"]
    )
    assert "imbalance" in run.output and "set_up" in run.output


@pytest.mark.slow
def test_a_rank_sends_no_more_in_a_larger_world(holon):
    # A ring of cubes, so that a rank has two neighbours however many there are. Every tenth step rebalances.
    model = """
parameters: {cubes: 1}
space: {size: [16 * cubes, 8, 8], periodic: true}
time: {step: 0.01, steps: 30}
motion: {temperature: 0.05}
types: {ball: {radius: 0.5, cohesion: 1}}
start: [{lattice: 1}]
engine: {rebalance_every: 10, imbalance: 0}
"""
    few, many = (
        holon.run(model, *NO_FILES, ranks=ranks, cubes=ranks).summary["per_rank_and_step"]
        for ranks in (4, 16)
    )
    for name in "messages", "bytes", "collectives":
        assert 0 < many[name]["mean"] < 1.5 * few[name]["mean"], name
    # Only the map of owners grows, which goes out once for each of the three new partitions.
    growth = (many["collective_bytes"]["most"] - few["collective_bytes"]["most"]) * 30 / 3
    assert growth / (16 - 4) < 500


def test_agents_in_a_speck_of_a_huge_box_are_shared_out_and_keep_their_ids(holon):
    # The colony is 22 wide, and a cell that issues ids is over 300.
    run = holon.run(COLONY, ranks=4, side=1e5)
    assert run.summary["imbalance"]["work"] < 1.25
    assert run.summary["agents"] > 1600 and run.summary["meta_agents"] > 10
    assert run.checksum == holon.run(COLONY, side=1e5).checksum


@pytest.mark.parametrize("ranks", [2, 5, pytest.param(12, marks=pytest.mark.slow)])
def test_work_is_even_again_after_a_clot_forms(holon, ranks):
    model = """
space: {size: 30, periodic: true}
time: {step: 0.002, steps: 60}
contacts: {stiffness: 5}
regions: {clot: {sphere: {at: [9, 12, 18], radius: 6}}}
types: {cell: {radius: 0.4}}
start: [{add: {cell: 0.3 * 30 ^ 3}}]
sources: [{from: 5, until: 5, add: {cell: 9.5 * 0.3 * volume(clot)}, in: clot}]
measures: {density: count(inside(clot)) / volume(clot) / 0.3}
"""
    before = holon.run(model, "--steps", 5, *NO_FILES, ranks=ranks)
    after = holon.run(model, *NO_FILES, ranks=ranks)
    assert before.summary["imbalance"]["work"] > 1.2
    assert after.measures["density"] == approx(10, rel=0.05)
    assert after.summary["imbalance"]["work"] <= 1.15


# Each node has its own network, host name and /dev/shm. The first is the shell itself, and the second is
# reached through a stand-in for ssh. The namespaces go when the shell does.
TWO_NODES = """
set -e
mount -t tmpfs private /run
ip netns add far
ip link add here type veth peer name there netns far
ip address add 192.0.2.1/24 dev here
ip -n far address add 192.0.2.2/24 dev there
for link in lo here; do ip link set $link up; done
for link in lo there; do ip -n far link set $link up; done
touch ready
"$@"
ip netns exec far cat /sys/class/net/there/statistics/tx_bytes >sent
"""
REMOTE_SHELL = """
#!/bin/sh
shift
exec ip netns exec far unshare --uts --ipc sh -c "hostname far && mount -t tmpfs private /dev/shm && $*"
"""


@pytest.mark.slow
def test_two_nodes_that_share_only_tcp_and_a_folder_give_the_same_answer(holon):
    if not shutil.which("unshare") or not shutil.which("ip"):
        pytest.skip("network namespaces need unshare and ip")
    remote_shell = holon.write("remote-shell", REMOTE_SHELL)
    remote_shell.chmod(0o755)
    settings = {
        "plm_rsh_agent": remote_shell,
        "pml": "ob1",
        "btl": "self,tcp",
        "btl_tcp_if_include": "192.0.2.0/24",
        "oob_tcp_if_include": "192.0.2.0/24",
    }
    isolate = ["unshare", "--net", "--mount"] + (["--map-root-user"] if os.geteuid() else [])
    launcher = ["mpirun", "--host", "192.0.2.1:2,192.0.2.2:2", "-n", "4"]
    command = holon.argv("run", holon.model(COLONY), "--out", "out")
    done = subprocess.run(
        [*isolate, "sh", "-c", TWO_NODES, "sh", *launcher, *command],
        cwd=holon.folder,
        env=os.environ | {f"OMPI_MCA_{name}": str(value) for name, value in settings.items()},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=120,
    )
    if not (holon.folder / "ready").exists():
        pytest.skip(f"network namespaces cannot be made here: {done.stderr.strip()}")
    assert done.returncode == 0, done.stderr
    run, alone = Results(holon.folder / "out"), holon.run(COLONY)
    assert run.checksum == alone.checksum
    assert (run.agents()["position"] == alone.agents()["position"]).all()
    # The far node's ranks did take part, and over the wire.
    sent_by_one_rank = run.summary["steps"] * run.summary["per_rank_and_step"]["bytes"]["mean"]
    assert int((holon.folder / "sent").read_text()) > sent_by_one_rank / 2
