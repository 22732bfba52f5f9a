"""Input files stay with a run, and are never changed under it in silence."""

import os
import shutil

import pytest
from conftest import assert_same_course, contents, only_message
from mock_cluster import WALKERS, Cluster

WALLED = """
    parameters: {start: data/start.csv}
    space: {size: [10, 10]}
    time: {steps: 6}
    include: data/more.yaml
    types: {walker: {rules: [{do: random_walk(0.1)}]}}
    start: [{file: start}]
    observers: {adhesion: {}}
    measures: {across: mean(position.x)}
"""


@pytest.fixture
def model(holon):
    (holon.folder / "data").mkdir()
    holon.write("data/start.csv", "x,y\n1,1\n2,2\n")
    holon.write("data/more.yaml", "norms: {}\n")
    return holon.write("m.yaml", WALLED)


@pytest.mark.parametrize("given", ["own", "copy"])
def test_a_run_is_resumed_and_repeated_after_its_inputs_have_gone(holon, model, given):
    whole, half = holon.run(model), holon.run(model, "--steps", 3, "--checkpoint-every", 0)
    shutil.rmtree(holon.folder / "data")
    moved = half.folder.rename(holon.folder / "moved")
    assert_same_course(holon.run(moved / "model.yaml", "--steps", 6, ranks=2), whole)
    resumed = holon.run(
        model if given == "own" else moved / "model.yaml", "--resume", "--steps", 6, out=moved
    )
    assert_same_course(resumed, whole)
    assert_same_course(holon.run(moved / "model.yaml", "--overwrite", out=moved), whole)
    assert_same_course(holon.run(moved / "model.yaml"), whole)
    assert "cannot open" in holon.refusal(model, "--overwrite", out=moved)


def test_a_changed_input_is_not_taken_for_the_old_one(holon, model):
    first = holon.run(model)
    holon.write("data/start.csv", "x,y\n1,1\n")
    again = holon.run(first.folder / "model.yaml")
    assert again.checksum == first.checksum and "start.csv has changed; reading the copy" in again.output
    assert holon.run(first.folder / "model.yaml", start="data/start.csv").summary["agents"] == 1
    alone = shutil.copy(first.folder / "model.yaml", holon.folder / "alone.yaml")
    assert "start.csv: has changed since the run" in holon.refusal(alone)
    (kept,) = first.folder.glob("inputs/*/start.csv")
    kept.write_text("x,y\n3,3\n")
    assert f"{kept}: has changed" in holon.refusal(first.folder / "model.yaml")


def test_a_run_of_the_release_is_checked_by_its_provenance_and_resumes_without_its_start(holon, model):
    whole, half = holon.run(model), holon.run(model, "--steps", 3)
    copy = half.folder / "model.yaml"
    mark, _, *rest = copy.read_text().splitlines(keepends=True)
    copy.write_text("".join([mark, *rest]))
    shutil.rmtree(half.folder / "inputs")
    holon.write("data/start.csv", "x,y\n1,1\n").chmod(0o600)
    assert "start.csv: has changed" in holon.refusal(copy)
    (holon.folder / "data/start.csv").unlink()
    assert "start.csv: has gone" in holon.refusal(copy)
    assert_same_course(holon.run(model, "--resume", "--steps", 6, out=half.folder), whole)


@pytest.mark.slow
def test_a_large_input_is_linked_and_checked(holon):
    large = holon.run(WALKERS).snapshots[-1]
    os.truncate(large, 300 << 20)  # HDF5 does not look past its own end
    model = holon.model(WALKERS.replace("[{add: {walker: agents}}, ", f"[{{snapshot: {large}}}, "))
    first = holon.run(model)
    (kept,) = first.folder.glob("inputs/*/*")
    assert kept.samefile(large)
    os.truncate(large, 301 << 20)
    assert "has changed since the run" in holon.refusal(first.folder / "model.yaml")


def test_a_private_input_stays_private(holon, model):
    (holon.folder / "data/start.csv").chmod(0o600)
    (kept,) = holon.run(model).folder.glob("inputs/*/start.csv")
    assert kept.stat().st_mode & 0o077 == 0


@pytest.mark.parametrize("command", ["submit", "sweep"])
def test_a_job_reads_the_inputs_as_they_were_when_it_was_submitted(holon, model, command):
    cluster, whole = Cluster(holon, "slurm"), holon.run(model)
    cluster.succeed(
        command, model, "--out", "out", *(["--submit", "--seeds", 3] if command == "sweep" else [])
    )
    holon.write("data/start.csv", "x,y\n1,1\n")
    (holon.folder / "data/more.yaml").unlink()
    cluster.drain()
    first = holon.folder / ("out" if command == "submit" else "out/runs/seed-1")
    assert (first / "series.csv").read_text() == (whole.folder / "series.csv").read_text()
    assert len({path.stat().st_ino for path in (holon.folder / "out").rglob("start.csv")}) == 1


@pytest.mark.parametrize("command", ["run", "compare", "submit", "sweep"])
def test_overwrite_does_not_remove_the_snapshot_that_the_model_starts_from(holon, model, command):
    cluster = Cluster(holon, "slurm")
    cluster.succeed("sweep" if command == "sweep" else "run", model, "--out", "out")
    (snapshot,) = (holon.folder / "out").rglob("snapshots/*.h5")
    (holon.folder / "link.h5").symlink_to(snapshot)
    before = contents(holon.folder / "out")
    onward = holon.model(WALLED.replace("{file: start}", "{snapshot: link.h5}"))
    message = only_message(cluster.call(command, onward, "--out", "out", "--overwrite"), 2)
    assert (
        f"{snapshot.name}: the model reads this file" in message and contents(holon.folder / "out") == before
    )


def test_overwrite_removes_the_inputs_that_are_no_longer_read_and_none_of_the_users(holon, model):
    out = holon.run(model).folder
    (out / "inputs/mine.csv").write_text("mine")
    holon.run(WALKERS, "--overwrite", out=out)
    assert [path.name for path in (out / "inputs").iterdir()] == ["mine.csv"]
