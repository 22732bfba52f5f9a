"""`holon status` for runs that were started by hand. Submitted runs and sweeps have tests of their own."""

import re
import shutil
import subprocess

import pytest
from mock_cluster import ENDLESS, ONE_STEP, WALKERS, Cluster, status_of, wait_for


def words(holon, env=None):
    done = holon.call("status", "out", env=env)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_a_run_is_stopped_and_then_done(holon):
    command = ("run", holon.model(WALKERS), "--out", "out", "--resume")
    holon.call(*command, *ONE_STEP)
    assert words(holon).startswith(
        "out: stopped (the wall time was nearly up)\n  progress    step 1 of 3 (33%)\n"
    )
    holon.call(*command)
    assert words(holon) == "out: done\n  progress    step 3 of 3 (100%)\n"


def test_a_stop_condition_is_done(holon):
    holon.run(WALKERS + "    stop: step >= 2\n", out=holon.folder / "out")
    assert "step 2, where its stop condition held" in words(holon)
    assert status_of(holon, "out")["progress"] == 1


def test_a_failure_gives_its_cause(holon):
    model = holon.model(WALKERS.replace("random_walk(pace)", "mass = 1 - step"))
    message = holon.call("run", model, "--out", "out").stderr.removeprefix("holon: ").strip()
    assert words(holon).startswith(f"out: failed ({message})")


@pytest.mark.parametrize(("how", "verdict"), [("kill", "failed (it was killed"), ("cancel", "stopped (")])
def test_a_live_run_has_time_left_until_it_is_ended(holon, how, verdict):
    model = holon.model(WALKERS + "    output: {series_every: 1000000}\n")
    with subprocess.Popen(holon.argv("run", model, "--out", "out", *ENDLESS), cwd=holon.folder) as run:
        try:
            wait_for((holon.folder / "out/status.json").exists)
            if how == "kill":
                wait_for(lambda: status_of(holon, "out")["seconds_left"])
                assert re.match(r"out: running\n.* of 2,000,000,000 .*\n  time left   about \d", words(holon))
            else:
                holon.call("cancel", "out")
                assert run.wait(60) == 75
        finally:
            run.kill()
    assert words(holon).startswith(f"out: {verdict}")


def test_a_silent_scheduler_is_not_taken_for_a_failure(holon):
    cluster = Cluster(holon, "slurm")
    cluster.succeed("submit", holon.model(WALKERS), "--out", "out")
    cluster.install("squeue", "echo 'Unable to contact slurm controller' >&2; exit 1")
    assert re.match(r"out: queued \(.*Slurm does not answer", words(holon, cluster.env))


def test_a_failed_submission_that_is_finished_by_hand_is_done(holon):
    cluster = Cluster(holon, "slurm")
    cluster.succeed("submit", holon.model(WALKERS), "--out", "out", "--launcher", "absent")
    cluster.drain()
    holon.run(WALKERS, "--resume", out=holon.folder / "out")
    assert cluster.status()["state"] == "done"


@pytest.mark.parametrize(("folder", "message"), [("absent", "no such folder"), (".", "holds no run")])
@pytest.mark.parametrize("command", ["status", "cancel"])
def test_a_folder_without_a_run_is_refused(holon, command, folder, message):
    done = holon.call(command, folder)
    assert done.returncode == 2 and message in done.stderr
    assert not list(holon.folder.iterdir())


def test_a_comparison_is_done_where_a_run_had_failed_without_results(holon):
    out = holon.run(WALKERS).folder
    status = (out / "status.json").read_text().replace('"done"', '"running"')
    shutil.rmtree(out)
    out.mkdir()
    (out / "status.json").write_text(status)
    model = holon.model(WALKERS + "    observers: {adhesion: {}}\n")
    assert holon.call("compare", model, "--seeds", 1, "--out", out).returncode == 0
    assert status_of(holon, out)["state"] == "done"
