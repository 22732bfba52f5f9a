"""A resumed run keeps its options, and never ends with less than it found."""

import json
import os
import shutil
import signal
import zlib

import h5py
import pytest
from conftest import assert_same_course, contents, only_message, steps_in
from mock_cluster import ENDLESS, ONE_STEP, WALKERS, Cluster, status_of, wait_for
from moments import pick_step


def stopped(holon, model, *flags):
    assert holon.call("run", holon.model(model), "--out", "out", *flags, *ONE_STEP).returncode == 75
    return holon.folder / "out"


def killed(holon, *flags):
    """A run with some thousands of rows."""
    out = holon.folder / "out"
    with holon.started("run", holon.model(WALKERS), "--out", out, *ENDLESS, *flags):
        wait_for(lambda: len(steps_in(out / "snapshots")) > 3)
    return out


def rows_of(folder):
    return (folder / "series.csv").read_text().split("\n")[:-1]


@pytest.mark.parametrize("steps", [2, 12])
def test_the_options_of_the_start_are_kept(holon, steps):
    flags = [
        "--steps",
        steps,
        "--seed",
        5,
        "--set",
        "pace=0.3",
        "--snapshot-every",
        4,
        "--checkpoint-every",
        5,
    ]
    whole = holon.run(WALKERS, *flags, "--abstraction", "on")
    resumed = holon.run(
        WALKERS, "--resume", out=stopped(holon, WALKERS, *flags, "--abstraction", "on"), ranks=2
    )
    assert_same_course(resumed, whole)
    assert steps_in(resumed.folder / "snapshots") == steps_in(whole.folder / "snapshots")
    assert (resumed.folder / "model.yaml").read_text() == (whole.folder / "model.yaml").read_text()
    assert f"time.steps = {steps}" in resumed.output and "parameters.pace = 0.3" in resumed.output


def test_a_flag_or_an_edit_says_otherwise(holon):
    out = stopped(holon, WALKERS, "--steps", 100, "--set", "pace=0.3")
    assert holon.run(WALKERS, "--resume", "--steps", 5, out=out).summary["steps"] == 5
    assert holon.run(out / "model.yaml", "--resume", "--steps", 6, out=out).summary["steps"] == 6
    assert "finished already, at step 6" in holon.run(WALKERS, "--resume", out=out).output
    assert holon.run(WALKERS.replace("steps: 3", "steps: 8"), "--resume", out=out).summary["steps"] == 8
    assert "pace was 0.3, and is now 0.2" in holon.refusal(WALKERS.replace("0.1", "0.2"), "--resume", out=out)


def test_submitting_again_keeps_the_steps_but_takes_no_parameter_on_trust(holon):
    cluster, command = Cluster(holon, "slurm"), ("submit", holon.model(WALKERS), "--out", "out")
    holon.write("cluster/site.yaml", "scheduler: slurm\nsnapshot_every: 2\n")
    cluster.succeed(*command, "--steps", 9, "--set", "pace=0.3", "--snapshot-every", 4, *ONE_STEP)
    cluster.run_next()
    cluster.succeed("cancel", "out")
    assert "pace was 0.3, and is now 0.1" in cluster.call(*command).stderr
    assert "cannot end at step 0" in cluster.call(*command, "--resume", "--steps", 0).stderr
    cluster.succeed(*command, "--resume")
    cluster.drain()
    assert (cluster.status()["state"], cluster.status()["step"]) == ("done", 9)
    assert steps_in(holon.folder / "out/snapshots") == [0, 4, 8, 9]


def as_released(folder):
    mark, _, *rest = (folder / "model.yaml").read_text().splitlines(keepends=True)
    (folder / "model.yaml").write_text("".join([mark, *rest]))


def test_a_run_of_the_release_keeps_its_steps_and_snapshots(holon):
    out = stopped(holon, WALKERS, "--steps", 12, "--snapshot-every", 4)
    as_released(out)
    holon.run(WALKERS, "--resume", out=out)
    assert steps_in(out / "snapshots") == [0, 4, 8, 12] and not list(out.glob("superseded*"))


@pytest.mark.parametrize("checkpoints", [0, 1500])
def test_what_a_killed_run_wrote_outlasts_a_resume_that_stops_early(holon, checkpoints):
    out = killed(holon, "--snapshot-every", 1000, "--checkpoint-every", checkpoints)
    rows, snapshots = rows_of(out), steps_in(out / "snapshots")
    assert "cannot end at step 100;" in holon.refusal(WALKERS, "--resume", "--steps", 100, out=out)
    stopped(holon, WALKERS, "--resume")
    assert rows_of(out)[: len(rows)] == rows and steps_in(out / "snapshots") == snapshots
    assert (status_of(holon, out)["state"], status_of(holon, out)["steps"]) == ("stopped", 2_000_000_000)
    flags = "--steps", len(rows) + 50
    assert_same_course(holon.run(WALKERS, "--resume", *flags, out=out), holon.run(WALKERS, *flags))


def test_what_a_dead_node_had_not_written_out_is_made_again(holon):
    out = killed(holon, "--snapshot-every", 1000)
    steps, last = len(rows_of(out)), out / "snapshots/step-0000002000.h5"
    last.write_bytes(bytes(last.stat().st_size))
    with (out / "series.csv").open("r+b") as series:
        series.seek(5000)
        series.write(bytes(4096))
    resumed, whole = (
        holon.run(WALKERS, "--resume", "--steps", steps, out=out),
        holon.run(WALKERS, "--steps", steps),
    )
    assert_same_course(resumed, whole)
    assert len(resumed.agents(2000)["id"]) == 20


def test_an_extension_without_checkpoints_keeps_the_summary_until_it_is_past_it(holon):
    run = holon.run(WALKERS, "--steps", 30, "--snapshot-every", 7, out=holon.folder / "out")
    shutil.rmtree(run.folder / "checkpoints")
    summary = run.summary
    stopped(holon, WALKERS, "--resume", "--steps", 50, "--snapshot-every", 0)
    assert run.summary == summary and status_of(holon, "out")["state"] == "stopped"
    assert_same_course(holon.run(WALKERS, "--resume", out=run.folder), holon.run(WALKERS, "--steps", 50))
    assert steps_in(run.folder / "snapshots") == [0, 7, 14, 21, 28, 30]


@pytest.mark.parametrize(
    "cause", ["another version", "does not repeat", "other edits", "not as the run wrote it"]
)
def test_results_of_another_course_are_set_aside(holon, cause):
    run = holon.run(WALKERS, "--steps", 20, "--snapshot-every", 5, "--checkpoint-every", 8)
    for step in 16, 20:
        (run.folder / f"checkpoints/step-{step:010}.h5").unlink()
    rows, flags = rows_of(run.folder), ["--steps", 30]
    if cause == "another version":
        as_released(run.folder)
    elif cause == "other edits":
        flags += ["--edits", holon.write("edits.jsonl", '{"step": 3, "event": {"set": {"pace": 1}}}\n')]
    else:
        rows[2 if cause == "does not repeat" else 0] += "1"
        (run.folder / "series.csv").write_text("\n".join(rows) + "\n")
    before = contents(run.folder)
    resumed = holon.run(WALKERS, "--resume", *flags, out=run.folder, ranks=2)
    assert resumed.output.count(cause) == 1
    assert_same_course(resumed, holon.run(WALKERS, *flags))
    aside = contents(run.folder / "superseded-1")
    assert all(
        aside[name] == before[name] for name in ("series.csv", "summary.json", "snapshots/step-0000000020.h5")
    )
    assert steps_in(run.folder / "snapshots") == list(range(0, 31, 5))
    holon.run(WALKERS, "--overwrite", out=run.folder)
    assert not (run.folder / "superseded-1").exists()


LONG = ("--checkpoint-every", 3000, "--set", "agents=2")


def test_a_checkpoint_does_not_grow_with_the_series(holon):
    run = holon.run(WALKERS, "--steps", 30_001, *LONG)
    series = (run.folder / "series.csv").read_bytes()
    with h5py.File(run.folder / "checkpoints/step-0000030001.h5") as checkpoint:
        latest, (length, crc) = bytes(checkpoint["series"][()]), checkpoint["series"].attrs["archive"]
    assert len(latest) < 100 and len(series) > 900_000
    assert zlib.crc32(series[:length]) == crc and series[length:].startswith(latest)


@pytest.mark.parametrize(
    "lost", [["series.csv"], ["checkpoints/series.csv"], ["checkpoints/step-0000007000.h5"]]
)
def test_a_long_series_is_restored_from_what_is_left(holon, lost):
    run = holon.run(WALKERS, "--steps", 7000, *LONG)
    for steps in 9500, 9600:
        for name in lost:
            (run.folder / name).unlink()
        holon.run(WALKERS, "--resume", "--steps", steps, out=run.folder)
        lost = ["series.csv"]
    assert_same_course(run, holon.run(WALKERS, "--steps", 9600, *LONG))


def test_a_checkpoint_alone_resumes_and_says_what_the_series_lacks(holon):
    run, whole = holon.run(WALKERS, "--steps", 7000, *LONG), holon.run(WALKERS, "--steps", 7010, *LONG)
    for path in run.folder.rglob("series.csv"):
        path.unlink()
    resumed = holon.run(WALKERS, "--resume", "--steps", 7010, out=run.folder)
    assert "lacks its earlier rows" in resumed.output and resumed.checksum == whole.checksum
    assert rows_of(run.folder)[1:] == rows_of(whole.folder)[6001:]


def test_a_finished_run_gets_back_its_series_and_last_snapshot(holon):
    run = holon.run(WALKERS)
    rows, summary = rows_of(run.folder), run.summary
    for path in run.folder / "series.csv", *run.snapshots:
        path.unlink()
    holon.run(WALKERS, "--resume", out=run.folder)
    assert (rows_of(run.folder), steps_in(run.folder / "snapshots"), run.summary) == (rows, [3], summary)


# Flips one bit of a file between the hands of MPI and those of holon.
FAULTY_NETWORK = """
    #include <mpi.h>
    #include <stdlib.h>
    #include <fcntl.h>
    #include <unistd.h>

    int MPI_File_close(MPI_File *file) {
      int result = PMPI_File_close(file), rank, descriptor = open(getenv("DAMAGED_FILE"), O_RDWR);
      MPI_Comm_rank(MPI_COMM_WORLD, &rank);
      char byte;
      off_t at = atol(getenv("DAMAGED_BYTE"));
      if (rank == 0 && descriptor >= 0 && pread(descriptor, &byte, 1, at) == 1) {
        byte ^= 4;
        if (pwrite(descriptor, &byte, 1, at) != 1) abort();
      }
      return result;
    }
"""


@pytest.mark.slow
@pytest.mark.parametrize("ranks", [1, 3])
@pytest.mark.parametrize("damaged", ["data", "metadata"])
def test_bytes_that_are_damaged_on_their_way_are_not_sealed_as_good(holon, damaged, ranks):
    whole = holon.run(WALKERS, "--checkpoint-every", 1, ranks=ranks)
    with h5py.File(whole.folder / "checkpoints/step-0000000002.h5") as checkpoint:
        positions = checkpoint["agents/position"].id
        place = positions.get_offset() + 200 if damaged == "data" else h5py.h5o.get_info(positions).addr + 30
    env = holon.preload(FAULTY_NETWORK)
    env |= {"DAMAGED_FILE": "out/checkpoints/step-0000000002.h5.part", "DAMAGED_BYTE": str(place)}
    done = holon.call(
        "run", holon.model(WALKERS), "--out", "out", "--checkpoint-every", 1, ranks=ranks, env=env
    )
    assert "what was read back is not what was written" in only_message(done, 1)
    assert steps_in(holon.folder / "out/checkpoints") == [1]
    assert_same_course(holon.run(WALKERS, "--resume", out=holon.folder / "out"), whole)


def test_the_seal_is_the_crc_of_all_before_it(holon):
    (path,) = (holon.run(WALKERS, "--steps", 0, agents=150_000, ranks=2).folder / "checkpoints").iterdir()
    data, seal = path.read_bytes().rsplit(b"\nholon checksum CRC-32: ")
    assert int(seal, 16) == zlib.crc32(data)


@pytest.mark.slow
def test_ctrl_c_under_mpirun_says_what_was_kept_though_the_run_is_killed(holon):
    out, command = (
        holon.folder / "out",
        ("run", holon.model(WALKERS), "--out", "out", "--resume", "--steps", 5),
    )
    holon.run(WALKERS, out=out)
    # As in a large run, the checkpoint takes longer than mpirun waits.
    slow_disk = "#include <unistd.h>\nint MPI_File_sync(void *file) { for (;;) pause(); }"
    with holon.started(*command, ranks=2, env=holon.preload(slow_disk)) as process:
        wait_for(lambda: list(out.glob("checkpoints/*.part")))
        os.killpg(process.pid, signal.SIGINT)
        said = process.stderr.read()
    assert said.count("goes on from the checkpoint at step 3") == 1 and "holon cancel out" in said
    assert json.loads((out / "status.json").read_text())["state"] == "running"
    assert_same_course(holon.run(WALKERS, "--resume", out=out), holon.run(WALKERS, "--steps", 5))


@pytest.mark.slow
@pytest.mark.parametrize(("start", "status", "messages"), [("1,1", 0, 0), ("1,99", 2, 1)])
def test_a_signal_after_the_end_of_a_run_promises_no_checkpoint(holon, start, status, messages):
    # mpirun sends this to the other ranks once one has exited with a failure.
    late = """
        #include <mpi.h>
        #include <signal.h>
        int MPI_Finalize(void) { raise(SIGTERM); return PMPI_Finalize(); }
    """
    agents = holon.write("start.csv", f"x,y\n{start}\n")
    done = holon.call("run", holon.model(WALKERS), "--set", f"start={agents}", env=holon.preload(late))
    assert (done.returncode, done.stderr.count("holon: ")) == (status, messages), done.stderr


@pytest.mark.parametrize("command", ["submit", "sweep"])
@pytest.mark.parametrize("obstacle", ["refused", "cancelled", "bad start"])
def test_a_job_that_does_not_start_costs_no_results(holon, command, obstacle):
    cluster, words = (
        Cluster(holon, "slurm"),
        (command, holon.model(WALKERS), "--out", "out", "--queue", "any"),
    )
    run = holon.folder / ("out" if command == "submit" else "out/runs/seed-1")
    cluster.succeed(*words, "--steps", 9)
    cluster.drain()
    results = {name: data for name, data in contents(run).items() if not name.startswith("job/")}
    holon.write("start.csv", "x,y\n1,99\n" if obstacle == "bad start" else "x,y\n1,1\n")
    if obstacle == "refused":
        (cluster.folder / "full").touch()
    cluster.call(*words, "--overwrite", "--set", "start=start.csv")
    cluster.succeed("cancel", "out") if obstacle == "cancelled" else cluster.drain()
    assert results.items() <= contents(run).items() and cluster.status()["state"] in ("failed", "stopped")
    assert "finished already, at step 9" in holon.run(WALKERS, "--resume", out=run).output
    assert status_of(holon, run)["state"] == "done"


def test_a_chain_that_overwrites_does_so_once(holon):
    cluster, words = Cluster(holon, "slurm"), ("submit", holon.model(WALKERS), "--out", "out")
    run = holon.run(WALKERS, "--steps", 50, out=holon.folder / "out")
    cluster.succeed(*words, "--overwrite", "--steps", 4, "--set", "pace=2", *ONE_STEP)
    assert (cluster.status()["state"], cluster.status()["step"]) == ("queued", 0)
    assert cluster.drain() == 4 and cluster.status()["state"] == "done"
    assert_same_course(run, holon.run(WALKERS, "--steps", 4, pace=2))


def test_passages_that_have_been_lost_do_not_leave_a_gap(holon):
    flags = "--steps", 1200, "--snapshot-every", 0
    whole = holon.run("highway", *flags)
    rows = (whole.folder / "passages.csv").read_text().splitlines()[1:]
    stop = pick_step([row.split(",")[0] for row in rows[3:-1]], "several vehicles have passed the detector")
    half = holon.run("highway", "--steps", stop)
    passages = half.folder / "passages.csv"
    os.truncate(passages, passages.stat().st_size - 100)
    assert f"has lost rows from before step {stop}" in holon.refusal(
        "highway", "--resume", *flags, out=half.folder
    )
    shutil.rmtree(half.folder / "checkpoints")
    holon.run("highway", "--resume", *flags, out=half.folder)
    assert passages.read_text() == (whole.folder / "passages.csv").read_text()
    passages.unlink()
    assert (
        "begins after step 1200" in holon.run("highway", "--resume", "--steps", 1201, out=half.folder).output
    )
