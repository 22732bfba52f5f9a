"""Submits to a real, private, one-node Slurm, where one can start."""

import csv
import json
import os
import subprocess
from pathlib import Path

import pytest
from mock_cluster import WALKERS

WITH_SLURM = Path(__file__).parent.parent / "with-slurm"
CANNOT_START = 125

# Slurm's shortest limit is a minute, so a shorter wall time ends each job, after one step.
SESSION = """
set -e
"$holon" submit m.yaml --out "$run" --ranks 2 --time 0:01:00 --wall-time 0.001 --account "$account"
scontrol show job | grep -F "Account=$account"
"$holon" sweep m.yaml --out sweep --vary pace=0.1:0.3:0.1 --seeds 4 --steps 2 --time 0:01:00 --wall-time 0.001
"$holon" scale m.yaml --out study --ranks 1,2 --time 0:01:00
while [[ $(squeue --noheader) ]] && ((SECONDS < 240)); do sleep 0.3; done
"$holon" status "$run" | grep ': done'
"$holon" status sweep | grep ': done'
"$holon" scale m.yaml --out study --ranks 1,2 --time 0:01:00 | grep -E '^ +2 +20 .*%$'
"""


def checksums(folder):
    with (folder / "runs.csv").open(newline="") as file:
        return [row["checksum"] for row in csv.DictReader(file)]


@pytest.mark.slow
def test_a_run_of_three_jobs_and_a_sweep_of_twelve_finish(holon):
    model = holon.write("m.yaml", WALKERS)
    run = holon.folder / """a b'c"d%j#e$(touch ran)"""
    site = holon.write("site.yaml", "scheduler: slurm\n")
    variables = {"holon": holon.program, "run": str(run), "account": "x'y #\\$(z)", "HOLON_SITE": str(site)}
    done = subprocess.run(
        [WITH_SLURM, "bash", "-c", SESSION],
        cwd=holon.folder,
        env=os.environ | variables | {"WITH_SLURM_CPUS": "17"},
        capture_output=True,
        text=True,
    )
    if done.returncode == CANNOT_START:
        pytest.skip(done.stderr.splitlines()[-1])
    assert done.returncode == 0, done.stdout + done.stderr
    assert len(list(run.glob("job/[0-9]*.log"))) == 3
    assert json.loads((run / "summary.json").read_text())["checksum"] == holon.run(WALKERS).checksum
    assert len(list(holon.folder.glob("sweep/job/*_*.log"))) == 2 * 12
    holon.call("sweep", model, "--out", "here", "--vary", "pace=0.1:0.3:0.1", "--seeds", 4, "--steps", 2)
    assert checksums(holon.folder / "sweep") == checksums(holon.folder / "here")
    assert len(set(checksums(holon.folder / "sweep"))) == 12
    assert not list(holon.folder.rglob("ran"))
