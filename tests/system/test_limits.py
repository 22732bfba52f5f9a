"""What is beyond a limit ends with one message. Those of YAML and expressions are in test_bad_models.py."""

import gzip
import os
import struct
import subprocess

import pytest
from conftest import only_message

SPACE = "space: {size: [1000, 1000]}\ntime: {steps: 60}\n"
DOUBLING = SPACE + "types: {a: {rules: [do: spawn(a)]}}\nstart: [add: {a: 1000}]"
CROWD = SPACE + "start: [add: {a: 600000}]\n"


def run_after(holon, prelude, model, launcher=()):
    argv = holon.argv("run", holon.model(model), "--out", "out")
    command = [*launcher, "sh", "-c", f'{prelude} && exec "$@"', "sh", *argv]
    return subprocess.run(command, cwd=holon.folder, capture_output=True, text=True, timeout=120)


# Marked slow since the sanitizers reserve terabytes of addresses.
@pytest.mark.slow
def test_a_doubling_population_stops_at_a_ulimit(holon):
    message = only_message(run_after(holon, "ulimit -v 500000", DOUBLING), 2)
    assert "has room for at most" in message
    assert "ulimit -v" in message


@pytest.mark.slow
def test_any_other_want_of_memory_names_the_limit(holon):
    heap = SPACE + "types: {a: {radius: 1}}\nstart: [{add: {a: 200000}, set: {position: [5, 5]}}]"
    assert "ulimit -d leaves" in only_message(run_after(holon, "ulimit -d 300000", heap), 1)


def test_a_start_heeds_the_jobs_cgroup(holon):
    """Under a mock of the cgroups, in either version, that only this run sees."""
    isolate = ["unshare", "--mount"] + (["--map-root-user"] if os.geteuid() else [])
    mock = (
        "mount -t tmpfs mock /sys/fs/cgroup && mkdir /sys/fs/cgroup/memory && echo 200000000 "
        "| tee /sys/fs/cgroup/memory.max > /sys/fs/cgroup/memory/memory.limit_in_bytes"
    )
    if subprocess.run(["sh", "-c", '"$@"', "sh", *isolate, "sh", "-c", mock]).returncode:
        pytest.skip("nothing can be mounted here")
    done = run_after(holon, mock, SPACE + "types: {a: {}}\nstart: [add: {a: 5e6}]", isolate)
    assert "200 MB under the job's memory limit" in only_message(done, 2)


@pytest.mark.slow
@pytest.mark.parametrize(
    "asker, step, ranks",
    [
        ("types: {a: {state: {n: 0}, rules: [do: n = count(a within 2000)]}}", 1, 2),
        ("types: {a: {}}\nmeasures: {most: max(count(a within 2000))}", 0, 1),
    ],
)
def test_a_search_that_covers_a_crowd_is_refused(holon, asker, step, ranks):
    message = holon.refusal(CROWD + asker, ranks=ranks)
    assert f"at step {step}, agents find over 10000 others each within 2000" in message


@pytest.mark.slow
def test_a_few_agents_may_see_all_the_others(holon):
    model = SPACE + (
        "types: {a: {}, b: {state: {n: 0}, rules: [do: n = count(a within 2000)]}}\n"
        "start: [add: {a: 300000, b: 3}]\nmeasures: {seen: sum(n over b)}"
    )
    assert holon.run(model, "--steps", 1).measures["seen"] == 900000


def repeated(head, piece, mebibytes):
    """Gzip members may follow one another, so the file is small and quick to make."""
    return gzip.compress(head) + gzip.compress(piece * (2**20 // len(piece))) * mebibytes


USES = {
    "table": SPACE + "types: {a: {}}\nstart: [file: given]",
    "polygon": SPACE + "types: {a: {}}\nregions: {r: {polygon: given}}",
    "mesh": "space: {size: 9}\ntime: {steps: 1}\ntypes: {a: {}}\nregions: {r: {mesh: given}}",
    "network": "roads: given\ntime: {steps: 1}\ntypes: {a: {vehicle: {}}}",
}
FILES = {
    "a row": ("table", b"x,y\n", b"1", "longer than 1 MiB"),
    "polygons on one line": ("polygon", b"POLYGON ((", b"1 1,", "longer than 16 MiB"),
    "polygons": ("polygon", b"POLYGON ((", b"1 1," * 63 + b"1 1\n", "larger than 16 MiB"),
    "triangles": ("mesh", bytes(80) + struct.pack("<I", 2**31), b"\0", "over the limit of 2000000"),
    "elements": ("network", b"<net>", b"<a>", "nests over 32 deep"),
    "an element": ("network", b'<net><edge id="', b"a", "longer than 4 MiB"),
}


@pytest.mark.parametrize("case", FILES)
def test_four_gigabytes_are_refused_without_being_read(holon, case):
    use, head, piece, cause = FILES[case]
    (holon.folder / "given").write_bytes(repeated(head, piece, 4096))
    assert cause in holon.refusal(USES[use])


def test_a_file_without_end_is_refused(holon):
    assert "is a pipe or a device" in holon.refusal(USES["table"].replace("given", "/dev/zero"))
