"""`holon sweep`, on local cores and against mock schedulers."""

import csv
import hashlib
import os
import re
import signal
import subprocess

import numpy as np
import pytest
from conftest import contents
from mock_cluster import DIALECTS, ENDLESS, ONE_STEP, WALKERS, Cluster, status_of, wait_for
from scipy import stats

import holon as package


def arguments(holon, *flags):
    return ("sweep", holon.write("m.yaml", WALKERS).name, "--out", "out", *flags)


def sweep(holon, *flags, status=0):
    done = holon.call(*arguments(holon, *flags))
    assert done.returncode == status, done.stderr
    return done


def table(holon, name="runs"):
    with (holon.folder / f"out/{name}.csv").open(newline="") as file:
        return list(csv.DictReader(file))


def column(holon, name):
    return [row[name] for row in table(holon)]


def test_grid_gives_each_run_and_statistics_over_seeds(holon):
    sweep(holon, "--vary", "pace=0.1,0.5", "--set", "agents=9", "--seeds", 5, "--seed", 3)
    runs = table(holon)
    assert [(run["pace"], run["seed"]) for run in runs] == [(p, s) for p in ("0.1", "0.5") for s in "34567"]
    alone = holon.run(WALKERS, "--seed", 7, pace=0.5, agents=9)
    last = runs[-1]
    assert (last["checksum"], float(last["across"])) == (alone.checksum, alone.measures["across"])
    assert (last["agents"], last["final_agents"], last["version"]) == ("9", "9", alone.summary["version"])
    rows = [row for row in table(holon, "statistics") if row["measure"] == "across"]
    assert len(rows) == 2
    for row in rows:
        sample = [float(run["across"]) for run in runs if run["pace"] == row["pace"]]
        interval = stats.t.interval(0.95, 4, np.mean(sample), stats.sem(sample))
        percentiles = np.percentile(sample, [0, 5, 25, 50, 75, 95, 100])
        names = [
            "runs",
            "mean",
            "sd",
            "ci95_low",
            "ci95_high",
            "min",
            "p5",
            "p25",
            "median",
            "p75",
            "p95",
            "max",
        ]
        expected = [5, np.mean(sample), np.std(sample, ddof=1), *interval, *percentiles]
        assert [float(row[name]) for name in names] == pytest.approx(expected, rel=1e-8)


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ("1:3", "1 2 3"),
        ("-0.3:0.3:0.1", "-0.3 -0.2 -0.1 0 0.1 0.2 0.3"),
        ("7, 3:0:-2", "7 3 1"),
        ("1e-9:2.5e-9:1e-9", "1e-09 2e-09"),
    ],
)
def test_dry_run_lists_the_members_of_a_range(holon, values, expected):
    listed = sweep(holon, "--vary", f"pace={values}", "--dry-run").stdout
    assert re.findall(r"runs/pace=(.*)/seed-1", listed) == expected.split()
    assert not (holon.folder / "out").exists()


def test_list_is_crossed_with_the_grid_and_text_stays_text(holon):
    holon.write("list.csv", 'pace;note\n0,25;=1+1\n-1;"say ""hi"", ../$(x)"\n1;@a\n')
    sweep(holon, "--list", "list.csv", "--vary", "agents=max(1, 2),3")
    assert column(holon, "pace") == ["0.25"] * 2 + ["-1"] * 2 + ["1"] * 2
    assert column(holon, "note")[::2] == ["'=1+1", 'say "hi", ../$(x)', "'@a"]
    assert column(holon, "final_agents") == ["2", "3"] * 3
    assert all(re.fullmatch(r"runs/[\w.=+-]+/seed-1", folder) for folder in column(holon, "folder"))
    assert table(holon, "statistics")[0]["note"] == "'=1+1"
    assert table(holon, "statistics")[0]["ci95_low"] == ""


def test_names_of_the_tables_own_columns_are_kept_apart(holon):
    model = holon.model(WALKERS.replace("note", "state").replace("across", "reason"))
    assert holon.call("sweep", model, "--out", "out", "--vary", "state=5").returncode == 0
    (row,) = table(holon)
    assert (row["parameter.state"], row["state"], row["reason"]) == ("5", "done", "")
    assert float(row["measure.reason"]) > 0


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--vary pase=1,2", "did you mean 'pace'?"),
        ("--vary agents=1,2,-3", "(with agents=-3)"),
        ("--vary pace", "--vary pace: write NAME=a,b,c"),
        ("--vary pace=1,,2", "a value is empty"),
        ("--vary pace=1,0:2", "pace=1 comes twice"),
        ("--vary pace=3:1", "steps of 1 do not lead from 3 to 1"),
        ("--vary pace=1:3:0", "steps of 0 do not lead"),
        ("--vary pace=1 --vary pace=2", "'pace' is varied twice"),
        ("--vary pace=1 --set pace=2", "both set and varied"),
        ("--vary pace=0:1e15", "more than 10,000 members"),
        ("--vary pace=1:101 --seeds 100", "more than 10,000 members"),
        ("--seed 9007199254740991 --seeds 2", "the seeds would pass"),
        ("--list bad.csv", "bad.csv:3: with agents=-3, pace=1: "),
        ("--list gap.csv", "gap.csv:2: column 'agents' is empty"),
        ("--list bare.csv", "bare.csv: has no rows"),
    ],
)
def test_every_combination_is_checked_before_any_runs(holon, flags, message):
    for name, rows in [("bad", "1,1\n-3,1\n"), ("gap", ",1\n"), ("bare", "")]:
        holon.write(f"{name}.csv", "agents,pace\n" + rows)
    done = sweep(holon, *flags.split(), status=2)
    assert re.fullmatch(r"holon: .*\n", done.stderr) and message in done.stderr
    assert not (holon.folder / "out").exists()


def test_failed_members_are_reported_and_tried_again(holon):
    holon.write("bad.csv", "x,y\n1,one\n")
    good = holon.write("good.csv", "x,y\n1,1\n")
    flags = ("--vary", "start=bad.csv,good.csv", "--jobs", 1)
    done = sweep(holon, *flags, status=1)
    assert "1 member failed" in done.stderr and "bad.csv:2: " in done.stdout
    assert column(holon, "state") == ["failed", "done"]
    assert "bad.csv:2: " in column(holon, "reason")[0]
    assert column(holon, "input_sha256")[1] == hashlib.sha256(good.read_bytes()).hexdigest()
    assert [row["runs"] for row in table(holon, "statistics") if row["measure"] == "across"] == ["0", "1"]
    assert status_of(holon, "out")["state"] == "failed"
    holon.write("bad.csv", "x,y\n1,2\n")
    assert "Skipping 1 finished member" in sweep(holon, *flags).stdout


def test_a_sweep_is_resumed_and_extended_but_not_mixed(holon):
    sweep(holon, "--vary", "pace=1,2", "--jobs", 1, *ONE_STEP, status=75)
    assert column(holon, "state") == ["stopped"] * 2
    sweep(holon, "--vary", "pace=1,2", "--ranks", 2, "--jobs", 1)
    assert column(holon, "checksum")[0] == holon.run(WALKERS, pace=1).checksum
    first = holon.folder / "out/runs/pace=1/seed-1/summary.json"
    written = first.stat().st_mtime_ns
    assert "Skipping 2 finished" in sweep(holon, "--vary", "pace=2,1", "--seeds", 2).stdout
    assert column(holon, "state") == ["done"] * 4 and first.stat().st_mtime_ns == written
    changed = ("--vary", "pace=1", "--set", "agents=5")
    assert "agents was 20, and is now 5" in sweep(holon, *changed, status=2).stderr
    sweep(holon, *changed, "--overwrite")
    assert column(holon, "final_agents") == ["5"]


def test_many_members_at_once_do_not_disturb_each_other(holon):
    (holon.folder / "tmp").mkdir()
    command = arguments(holon, "--seeds", 24, "--jobs", 8, "--snapshot-every", 1)
    done = holon.call(*command, env={"TMPDIR": str(holon.folder / "tmp")})
    assert done.returncode == 0, done.stdout
    assert not list((holon.folder / "tmp").iterdir())


def test_other_results_are_not_replaced(holon):
    holon.run(WALKERS, out=holon.folder / "out")
    assert "holds a run" in sweep(holon, "--overwrite", status=2).stderr
    sweep(holon, "--out", "swept")
    assert "holds a sweep" in holon.refusal(WALKERS, "--overwrite", out="swept")
    holon.write("runs.csv", "mine")
    assert "would replace" in sweep(holon, "--out", ".", status=2).stderr


@pytest.mark.parametrize("how", ["signal", "cancel"])
def test_an_interrupted_sweep_leaves_checkpoints(holon, how):
    command = arguments(holon, "--seeds", 2, "--jobs", 1, *ENDLESS)
    with subprocess.Popen(holon.argv(*command), cwd=holon.folder) as process:
        try:
            wait_for((holon.folder / "out/runs/seed-1/status.json").exists)
            assert [member["state"] for member in status_of(holon, "out")["members"]] == ["running", "queued"]
            assert status_of(holon, "out/runs/seed-2")["state"] == "queued"
            assert "writing there now" in holon.call(*command).stderr
            if how == "cancel":
                assert holon.call("cancel", "out").returncode == 0
                process.wait(60)
        finally:
            process.send_signal(signal.SIGTERM)
    assert process.returncode == 75
    assert status_of(holon, "out")["state"] == "stopped"
    assert list((holon.folder / "out/runs/seed-1/checkpoints").iterdir())


@pytest.mark.parametrize(
    ("scheduler", "array"),
    list(zip(DIALECTS, ["--array=1-2%2", "1-2%2", "holon-walkers[1-2]%2"], strict=True)),
)
def test_arrays_follow_each_other_until_every_member_is_done(holon, scheduler, array):
    cluster = Cluster(holon, scheduler)
    command = arguments(holon, "--seeds", 3, "--steps", 2, "--array-size", 2, "--jobs", 2, *ONE_STEP)
    cluster.succeed(*command)
    first, gather = cluster.jobs
    assert array in first["arguments"] and gather["after"] == first["id"]
    assert cluster.status()["state"] == "queued"
    assert "is queued or running" in cluster.call(*command).stderr
    cluster.drain()
    assert [job["elements"] for job in cluster.jobs[::2]] == [2, 2, 0, 0]
    assert cluster.status()["state"] == "done"
    assert column(holon, "checksum")[2] == holon.run(WALKERS, "--seed", 3, "--steps", 2).checksum
    assert "Skipping 3" in cluster.succeed(*command) and not cluster.waiting


def test_members_that_make_no_progress_are_given_up(holon):
    cluster = Cluster(holon, "slurm")
    cluster.install("fussy", '[[ $PWD != *seed-1 ]] && exec "$@"')
    cluster.succeed(*arguments(holon, "--seeds", 2, "--submit", "--launcher", "fussy"))
    assert cluster.drain() == 4
    assert column(holon, "state") == ["failed", "done"]
    assert "made no progress" in cluster.succeed("status", "out")


def test_a_submitted_sweep_is_cancelled_and_finished_here(holon):
    cluster = Cluster(holon, "lsf")
    cluster.succeed(*arguments(holon, "--seeds", 2, "--submit", *ONE_STEP))
    cluster.run_next()
    cluster.succeed("cancel", "out")
    assert not cluster.waiting and cluster.status()["state"] == "stopped"
    sweep(holon, "--seeds", 2)
    assert column(holon, "state") == ["done"] * 2


def test_a_repeated_sweep_keeps_its_length_and_cannot_be_shortened(holon):
    sweep(holon, "--vary", "pace=1,2", "--steps", 7)
    before = contents(holon.folder / "out")
    assert (
        "has reached step 7, and cannot end at step 5"
        in sweep(holon, "--vary", "pace=1,2,3", "--steps", 5, status=2).stderr
    )
    assert contents(holon.folder / "out") == before
    sweep(holon, "--vary", "pace=1,2,3")
    assert column(holon, "final_step") == ["7"] * 3
    sweep(holon, "--vary", "pace=1,2,3", "--steps", 5, "--overwrite")
    assert column(holon, "final_step") == ["5"] * 3


@pytest.mark.parametrize(
    ("flags", "reason"),
    [(["--resume", "--steps", 9], "at step 9"), (["--overwrite", "--set", "pace=7"], "has replaced it")],
)
def test_a_member_that_was_changed_by_hand_is_not_counted(holon, flags, reason):
    sweep(holon, "--seeds", 2)
    member = holon.folder / "out/runs/seed-2"
    holon.run(member / "model.yaml", *flags, out=member)
    members = status_of(holon, "out")["members"]
    assert [member["state"] for member in members] == ["done", "failed"] and reason in members[1]["reason"]
    assert list(package.open(holon.folder / "out").table["finished"]) == [True, False]


def test_a_sweep_that_was_stopped_as_it_overwrote_goes_on(holon):
    sweep(holon, "--seeds", 3)
    changed = "--seeds", 3, "--set", "agents=5"
    sweep(holon, *changed, "--overwrite", "--jobs", 1, *ONE_STEP, status=75)
    sweep(holon, *changed)
    assert column(holon, "final_agents") == ["5"] * 3


def test_the_tables_outlast_a_study_and_a_refused_submission(holon):
    sweep(holon, "--seeds", 2)
    assert "holds a sweep" in holon.call("scale", "m.yaml", "--ranks", "1,2", "--out", "out").stderr
    cluster = Cluster(holon, "slurm")
    (cluster.folder / "full").touch()
    assert cluster.call(*arguments(holon, "--seeds", 3, "--submit")).returncode == 2
    assert column(holon, "state") == ["done", "done", "stopped"]


def test_ctrl_c_does_not_let_mpirun_kill_the_members(holon):
    with holon.started(*arguments(holon, "--ranks", 2, *ENDLESS)) as process:
        wait_for((holon.folder / "out/runs/seed-1/series.csv").exists)
        os.killpg(process.pid, signal.SIGINT)
        assert process.wait(60) == 75
    assert "a file named stop asked for it" in (holon.folder / "out/runs/seed-1/job/run.log").read_text()
