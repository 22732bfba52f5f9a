"""Other compilers, MPIs and libraries give the default build's bits. `./dev builds` makes those builds."""

import copy
import itertools
import re
import subprocess
from pathlib import Path

import pytest
from conftest import assert_same_course, contents, only_message
from system.test_invariance import CASES


def other_build(holon, name):
    """Runs that build with its own launcher, in the same folder."""
    other, folder = copy.copy(holon), Path(holon.program).parent / name
    other.program = str(folder / "holon")
    other.launcher = str(folder / "mpirun")
    return other


@pytest.fixture
def oldest(holon):
    return other_build(holon, "oldest")


@pytest.fixture
def newest(holon):
    return other_build(holon, "newest")


def output_of(*argv):
    return subprocess.run(argv, capture_output=True, text=True, check=True).stdout


def test_the_builds_are_what_they_claim(oldest, newest):
    def compiler(build):
        return max(
            map(int, re.findall(r"GCC: \(.*\) (\d+)", output_of("readelf", "-p.comment", build.program)))
        )

    def libraries(build):
        return set(re.findall(r"(lib(?:mpi|hdf5|microhttpd)\.so\S*) =>", output_of("ldd", build.program)))

    assert compiler(oldest) == 8 and compiler(newest) > 12
    assert "HYDRA" in output_of(oldest.launcher, "--version")
    assert libraries(oldest) == {"libmpi.so.12", "libhdf5.so.103"}
    assert int(re.search(r"\(Open MPI\) (\d+)", output_of(newest.launcher, "--version"))[1]) >= 5
    assert len(libraries(newest)) == 3 and not libraries(newest) & libraries(oldest)


@pytest.mark.parametrize("example, flags", CASES, ids=[f"{a}-{b[-1]}" for a, b in CASES])
def test_every_example_has_one_answer(holon, oldest, newest, example, flags):
    expected = holon.run(example, *flags)
    for build in oldest, newest:
        assert_same_course(build.run(example, *flags, env={"HOLON_SIMD": "portable"}), expected)
        assert_same_course(build.run(example, *flags, ranks=2), expected)


# Bodies, shared terms, substances, crowds, sites and roads.
@pytest.mark.parametrize("example", ["coagulation", "city", "spheroid", "evacuation", "museum", "town"])
def test_each_build_resumes_the_checkpoints_of_the_others(holon, oldest, newest, example):
    flags = dict(reversed(CASES))[example]
    expected = holon.run(example, *flags)
    # In this order each reads what each other wrote, late enough for meta-agents to be in it.
    relay = [holon, oldest, newest, holon, newest, oldest, holon]
    for leg, (build, ranks) in enumerate(zip(relay, itertools.cycle([1, 3, 2]))):
        steps = expected.summary["steps"] - 7 * (len(relay) - 1 - leg)
        run = build.run(
            example, *flags, "--steps", steps, "--resume", ranks=ranks, out=holon.folder / "relay"
        )
        assert leg == 0 or f"Resuming from step {steps - 7:,}" in run.output
    assert run.checksum == expected.checksum


def test_compressed_snapshots_are_the_same(holon, oldest, newest):
    model = """
        space: {size: [40, 40], periodic: true}
        time: {step: 0.01, steps: 10}
        types: {cell: {radius: 0.5}}
        start: [{add: {cell: 900}}]
        output: {snapshots: {compress: true}}
    """
    expected = holon.run(model).agents()["position"]
    for build in oldest, newest:
        assert (build.run(model, ranks=3).agents()["position"] == expected).all()


def test_a_build_without_the_viewer_says_so_and_touches_nothing(oldest):
    folder = oldest.run("circles", "--steps", 1, agents=100).folder
    before = contents(oldest.folder)
    live = "run", oldest.model("circles"), "--live", "--overwrite", "--out"
    for arguments, ranks in (("view", folder), 1), ((*live, folder), 1), ((*live, "new"), 2):
        assert "built without the viewer" in only_message(oldest.call(*arguments, ranks=ranks), 1)
    assert contents(oldest.folder) == before and not (oldest.folder / "new").exists()


PLAIN_SRUN = """
set -ex
"$holon" submit "$model" --out chain --ranks 2 --steps 9 --wall-time 0.001 --launcher srun
while [[ $(squeue --noheader) ]] && ((SECONDS < 100)); do sleep 0.3; done
"$holon" status chain | grep -F 'failed (2 ranks were asked for, but MPI sees 1'
srun --ntasks 2 "$holon" run "$model" --out apart 2>&1 | grep 'each is alone in its MPI'
srun --ntasks 2 --mpi=pmi2 "$holon" run "$model" --out joined --steps 9 | grep 'on 2 ranks'
"""


def test_mpich_under_plain_srun_is_refused_in_the_first_job(oldest):
    oldest.under_slurm(PLAIN_SRUN, model=str(oldest.model("coagulation")))
    assert (
        len(list(oldest.folder.glob("chain/job/[0-9]*.log"))) == 1 and not (oldest.folder / "apart").exists()
    )
