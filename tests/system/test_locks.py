"""One command at a time writes a folder, on any file system and from any node."""

import contextlib
import os
import shutil
import signal
import time

import pytest
from conftest import contents
from mock_cluster import ENDLESS, WALKERS, Cluster, status_of, wait_for

OBSERVED = WALKERS + "    observers: {adhesion: {}}\n    output: {series_every: 100000}\n"


def lock_of(folder):
    wait_for(lambda: list(folder.glob(".lock-*")))
    (path,) = folder.glob(".lock-*")
    return path


def as_on_another_node(lock):
    """The name that the lock would have there."""
    lead, command, _, process, birth, folder, _ = lock.name.split("-", 6)
    return lock.with_name(f"{lead}-{command}-{1:016x}-{process}-{birth}-{folder}-node017")


@pytest.mark.slow
def test_every_command_keeps_out_of_every_others_folder(holon):
    cluster, model = Cluster(holon, "slurm"), holon.model(OBSERVED)
    table = holon.write("table.csv", "a\n" + "".join(f"{row % 7}\n" for row in range(50)))
    intruders = [(command, model, "--overwrite") for command in ("run", "compare", "submit", "sweep")]
    intruders += [("run", model, "--resume"), ("scale", model, "--ranks", "1,2", "--overwrite")]
    intruders += [("roundtrip", holon.model("highway"), "--overwrite"), ("infer", table, "--columns", "a")]
    holders = {"run": "series.csv", "compare": "seed-1/on/series.csv", "sweep": "runs/seed-1/series.csv"}
    with contextlib.ExitStack() as stack:
        held = [stack.enter_context(holon.started(name, model, "--out", name, *ENDLESS)) for name in holders]
        for name, first_result in holders.items():
            wait_for((holon.folder / name / first_result).exists)
        for process in held:
            os.killpg(process.pid, signal.SIGSTOP)
        before = {name: contents(holon.folder / name) for name in holders}
        tries = [(*words, "--out", name) for words in intruders for name in holders]
        tries += [
            ("run", model, "--overwrite", "--out", inner)
            for inner in ("compare/seed-1/on", "sweep/runs/seed-1")
        ]
        for process in [stack.enter_context(holon.started(*words, env=cluster.env)) for words in tries]:
            said = process.stderr.read()
            assert process.wait() == 2 and ("writing there now" in said or "holds a " in said), process.args
        for name in holders:
            assert contents(holon.folder / name) == before[name]
            assert status_of(holon, name)["state"] == "running"
        assert "end process" in holon.call("cancel", "compare").stderr
    assert not cluster.jobs
    for name in holders:
        wait_for(lambda name=name: status_of(holon, name)["state"] == "failed")


@pytest.mark.parametrize("outer", ["compare", "sweep"])
def test_a_folder_is_not_cleared_around_a_run_within_it(holon, outer):
    command = outer, holon.model(OBSERVED), "--out", "out", "--seeds", 1, "--overwrite"
    assert holon.call(*command).returncode == 0
    inner = holon.folder / ("out/seed-1/on" if outer == "compare" else "out/runs/seed-1")
    with holon.started("run", inner / "model.yaml", "--out", inner, "--resume", *ENDLESS) as process:
        lock_of(inner)
        assert f"process {process.pid} on" in holon.call(*command).stderr


@pytest.mark.parametrize("command", ["run", "compare"])
def test_a_folder_that_waits_for_a_job_is_not_taken(holon, command):
    cluster, model = Cluster(holon, "pbs"), holon.model(OBSERVED)
    cluster.succeed("submit", model, "--out", "out")
    assert "is queued or running" in cluster.call(command, model, "--out", "out", "--overwrite").stderr
    cluster.succeed("cancel", "out")
    cluster.succeed(command, model, "--out", "out")
    assert cluster.status()["state"] == "done"


@pytest.mark.slow
def test_a_run_on_another_node_is_seen_kept_to_itself_and_cancelled(holon):
    out, model = holon.folder / "out", holon.model(OBSERVED)
    elsewhere = """
        #include <string.h>
        int gethostname(char *name, size_t size) { return !strncpy(name, "node017", size); }
        int flock(int descriptor, int operation) { return 0; }
    """
    with holon.started("run", model, "--out", out, *ENDLESS, env=holon.preload(elsewhere)) as process:
        wait_for((out / "series.csv").exists)
        assert status_of(holon, out)["state"] == "running"
        assert f"process {process.pid} on node017" in holon.refusal(model, "--overwrite", out=out)
        assert "stopped" in holon.call("cancel", out).stdout and process.wait(60) == 75
    assert not list(out.glob(".lock*"))


@pytest.mark.slow
def test_the_lock_of_a_dead_node_runs_out(holon):
    out, model = holon.folder / "out", holon.model(OBSERVED)
    with holon.started("run", model, "--out", out, *ENDLESS):
        wait_for((out / "series.csv").exists)
    lock = lock_of(out).rename(as_on_another_node(lock_of(out)))
    assert status_of(holon, out)["state"] == "running"
    os.utime(lock, (time.time() - 61,) * 2)
    assert status_of(holon, out)["state"] == "failed"
    holon.run(model, "--overwrite", out=out)
    assert not list(out.glob(".lock*"))


def test_a_process_that_has_got_a_dead_holders_number_does_not_hold_its_lock(holon):
    out, model = holon.folder / "out", holon.model(OBSERVED)
    with holon.started("run", model, "--out", out, *ENDLESS) as process:
        wait_for((out / "series.csv").exists)
    lock_of(out).rename(out / lock_of(out).name.replace(f"-{process.pid}-", f"-{os.getpid()}-"))
    assert status_of(holon, out)["state"] == "failed"


@pytest.mark.parametrize("command", ["run", "compare"])
def test_a_run_whose_folder_is_moved_writes_nothing_in_the_next_of_that_name(holon, command):
    out, model = holon.folder / "out", holon.model(WALKERS + "    observers: {adhesion: {}}\n")
    with holon.started(command, model, "--out", out, "--steps", 20_000) as process:
        wait_for(lambda: list(out.rglob("series.csv")))
        process.send_signal(signal.SIGSTOP)
        out.rename(holon.folder / "old")
        before = contents(holon.run(model, out=out, pace=2).folder)
        process.send_signal(signal.SIGCONT)
        assert process.wait(60) == 1 and "has been moved or removed" in process.stderr.read()
    assert contents(out) == before


@pytest.mark.slow
def test_a_copy_of_a_running_run_is_free(holon):
    out, model = holon.folder / "out", holon.model(OBSERVED)
    with holon.started("run", model, "--out", out, *ENDLESS) as process:
        wait_for((out / "timing.csv").exists)
        copy = shutil.copytree(out, holon.folder / "copy", ignore=shutil.ignore_patterns("*.part"))
        holon.run(model, "--overwrite", out=copy)
        assert process.poll() is None and status_of(holon, out)["state"] == "running"


def test_a_copy_has_no_claim_on_the_originals_jobs(holon):
    cluster = Cluster(holon, "slurm")
    cluster.succeed("submit", holon.model(WALKERS), "--out", "out")
    shutil.copytree(holon.folder / "out", holon.folder / "copy")
    assert "nothing is queued" in cluster.succeed("cancel", "copy")
    assert (cluster.status()["state"], cluster.status("copy")["state"]) == ("queued", "stopped")


@pytest.mark.parametrize(("command", "folder"), [("submit", "out"), ("sweep", "out/runs/seed-1")])
@pytest.mark.parametrize("mode", ["--resume", "--overwrite"])
def test_a_run_by_hand_does_not_come_between_a_job_and_its_folder(holon, command, folder, mode):
    cluster, model = Cluster(holon, "slurm"), holon.model(WALKERS)
    cluster.succeed(command, model, "--out", "out", "--queue", "any")
    assert "is queued or running" in cluster.call("run", model, "--out", folder, mode, "--steps", 1).stderr


def test_of_many_new_runs_at_once_one_gets_the_folder(holon):
    model = holon.model(WALKERS)
    with contextlib.ExitStack() as stack:
        runs = [
            stack.enter_context(holon.started("run", model, "--out", "a/b", "--seed", seed))
            for seed in range(8)
        ]
        statuses = [process.wait(60) for process in runs]
    assert sorted(statuses) == [0] + [2] * 7
    alone = holon.run(model, "--seed", statuses.index(0))
    assert (holon.folder / "a/b/series.csv").read_text() == (alone.folder / "series.csv").read_text()


RIVAL_COMES_FIRST = """
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
int mkdir(const char *path, mode_t mode) {
  if (strcmp(path, "out") == 0) rename("rival", "out");
  return mkdirat(AT_FDCWD, path, mode);
}
"""


@pytest.mark.slow
@pytest.mark.parametrize("command", [("run", "--resume"), ("sweep",)])
def test_a_command_does_not_continue_a_run_that_came_while_it_was_starting(holon, command):
    """It has not read that run's options, and would go on to the model's own number of steps."""
    model = holon.model(WALKERS)
    assert holon.call(command[0], model, "--out", "rival", "--steps", 2).returncode == 0
    before = contents(holon.folder / "rival")
    done = holon.call(*command, model, "--out", "out", env=holon.preload(RIVAL_COMES_FIRST))
    assert done.returncode == 2 and "while this one was starting" in done.stderr
    assert contents(holon.folder / "out") == before
