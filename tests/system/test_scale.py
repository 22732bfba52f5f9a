"""holon scale: a scaling study, here and as jobs."""

import json
import re

import pytest
from conftest import Results, only_message
from mock_cluster import WALKERS, Cluster
from pytest import approx

import holon as package


def member(folder, ranks, seed=1):
    return Results(folder / f"runs/ranks={ranks}/seed-{seed}")


def set_seconds(run, seconds):
    (run.folder / "summary.json").write_text(json.dumps(run.summary | {"step_seconds": seconds}))


@pytest.mark.slow
def test_a_strong_study_runs_each_count_and_compares_their_medians(holon):
    command = "scale", holon.model(WALKERS), "--ranks", "2,1", "--seeds", 3
    assert holon.call(*command).returncode == 0
    folder = holon.folder / "results/walkers-strong"
    assert [member(folder, ranks, 3).summary["ranks"] for ranks in (1, 2)] == [1, 2]
    assert member(folder, 1).checksum == member(folder, 2).checksum
    assert not list(folder.rglob("*.h5"))
    # With these times, the same command must keep the runs and find 1.6 times the speed.
    for ranks, times in (1, (8, 100, 7)), (2, (1, 6, 5)):
        for seed, seconds in enumerate(times, 1):
            set_seconds(member(folder, ranks, seed), seconds)
    assert re.search(r"^ +2 +20 +12 +1.60 +80%$", holon.call(*command).stdout, re.M)
    medians = package.open(folder).scaling.groupby("ranks")["efficiency"].median()
    assert medians.to_dict() == approx({1: 1, 2: 0.8})
    assert holon.call("report", folder).returncode == 0
    page = (folder / "report.html").read_text()
    assert "strong scaling" in page and "1.60×" in page and "80%" in page and page.count("<img") == 3


def test_a_weak_study_is_queued_cancelled_and_queued_again(holon):
    cluster = Cluster(holon, "slurm")
    command = (
        "scale",
        holon.model(WALKERS),
        "--out",
        "out",
        "--ranks",
        "1,3",
        "--weak",
        "agents=10 * {ranks}",
        "--ranks-per-node",
        2,
    )
    cluster.succeed(*command)
    sizes = [re.findall(r"--(?:nodes|ntasks)=(\d+)", job["script"]) for job in cluster.waiting]
    assert sizes == [["1", "1"], ["2", "3"]]
    assert "is queued or running" in only_message(cluster.call(*command), 2)
    cluster.run_next()
    assert [run["state"] for run in cluster.status()["members"]] == ["done", "queued"]
    cluster.succeed("cancel", "out")
    assert not cluster.waiting
    assert cluster.status()["reason"] == "it was cancelled"
    assert "Queued 1 job\n" in cluster.succeed(*command)
    assert cluster.drain() == 1
    assert cluster.status()["state"] == "done"
    assert list(package.open(holon.folder / "out").scaling["agents"]) == [10, 30]
    assert "efficiency" in cluster.succeed(*command)


def test_a_launcher_that_fails_leaves_the_other_counts_and_is_named(holon):
    launcher = holon.write("launch", '#!/bin/sh\n[ "$1" = 1 ] && shift && exec "$@"\n')
    launcher.chmod(0o755)
    done = holon.call("scale", holon.model(WALKERS), "--ranks", "1,64", "--launcher", f"{launcher} {{ranks}}")
    assert "1 run failed" in only_message(done, 1)
    assert "ranks=64/seed-1: failed" in done.stdout and "100%" in done.stdout


@pytest.mark.parametrize(
    ("flags", "complaint"),
    [
        ("", "two or more counts"),
        ("--ranks 4,4", "two or more counts"),
        ("--ranks 1,,2", "--ranks needs a whole number"),
        ("--ranks 1,2 --weak agents=5", "with {ranks} in the value"),
        ("--ranks 1,2 --weak agnets={ranks}", "agents"),
        ("--ranks 1,2 --weak agents={ranks} --set agents=3", "both set and varied"),
        ("--ranks 1,2 --steps 0", "no steps to time"),
    ],
)
def test_a_bad_study_is_refused_before_anything_is_written(holon, flags, complaint):
    assert complaint in only_message(holon.call("scale", holon.model(WALKERS), *flags.split()), 2)
    assert not (holon.folder / "results").exists()
