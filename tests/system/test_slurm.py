"""Submits to a real, private, one-node Slurm, where one can start."""

import csv
import json

import pytest
from mock_cluster import WALKERS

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
    holon.under_slurm(SESSION, run=str(run), account="x'y #\\$(z)")
    assert len(list(run.glob("job/[0-9]*.log"))) == 3
    assert json.loads((run / "summary.json").read_text())["checksum"] == holon.run(WALKERS).checksum
    assert len(list(holon.folder.glob("sweep/job/*_*.log"))) == 2 * 12
    holon.call("sweep", model, "--out", "here", "--vary", "pace=0.1:0.3:0.1", "--seeds", 4, "--steps", 2)
    assert checksums(holon.folder / "sweep") == checksums(holon.folder / "here")
    assert len(set(checksums(holon.folder / "sweep"))) == 12
    assert not list(holon.folder.rglob("ran"))


PRELUDE = """
set -ex
await() { until eval "$1"; do ((SECONDS < 200)) && sleep 0.2 || exit 1; done; }
job_of() { "$holon" status "$1" --json | sed -n 's/.*"job": "\\(.*\\)".*/\\1/p'; }
endless=(--steps 2000000000 --time 0:10:00)
"""

CANCELLATIONS = """
"$holon" submit m.yaml --out run "${endless[@]}"
"$holon" sweep m.yaml --out sweep --seeds 3 --jobs 1 --array-size 2 "${endless[@]}"
await '[[ -e run/series.csv && -e sweep/runs/seed-1/series.csv ]]'
scancel "$(job_of run)" "$(job_of sweep)"
await '[[ -z $(squeue --noheader) ]]'
"$holon" submit m.yaml --out early --directive --begin=now+1hour
scancel "$(job_of early)"
for folder in run sweep early; do "$holon" status $folder | grep -F 'stopped (it was cancelled)'; done
"""


@pytest.mark.slow
def test_scancel_ends_a_chain_and_a_sweep(holon):
    holon.write("m.yaml", WALKERS + "    output: {series_every: 1000000}\n")
    holon.under_slurm(PRELUDE + CANCELLATIONS)
    logs = [path.read_text().count("Running") for path in holon.folder.rglob("run.log")]
    assert logs == [1, 1] and list(holon.folder.glob("run/checkpoints/*.h5"))


REQUESTS = """
scontrol update partition=test MaxTime=10
export SBATCH_PARTITION=absent SBATCH_TIMELIMIT=1 SBATCH_MEM_PER_NODE=1 SBATCH_WAIT=1 SBATCH_ACCOUNT=theirs
export SQUEUE_STATES=RUNNING SCANCEL_STATE=RUNNING
"$holon" submit m.yaml --out long --queue test --time 1:00:00 --memory 700M
for wanted in Partition=test TimeLimit=01:00:00 MinMemoryCPU=700M Account=theirs; do
  scontrol show job "$(job_of long)" | grep -F $wanted
done
await '"$holon" status long | grep "queued (Slurm says: PartitionTimeLimit; it cannot start"'
"$holon" cancel long
unset SQUEUE_STATES
[[ -z $(squeue --noheader) ]]
"$holon" submit m.yaml --out large --queue test --memory 90G 2>&1 | grep 'give another --memory'
"""


@pytest.mark.slow
def test_a_job_gets_what_was_asked_for_and_says_why_it_cannot_start(holon):
    holon.write("m.yaml", WALKERS)
    holon.under_slurm(PRELUDE + REQUESTS)


# The controller takes the request that timed out as well, once it wakes.
TIME_OUT = """
controller=$(<"$(dirname "$SLURM_CONF")/slurmctld.pid")
kill -STOP $controller
"$holon" sweep m.yaml --out sweep --seeds 3 --submit 2>said &
await 'grep -q "tried again" said || ((SECONDS > 60))'
kill -CONT $controller
wait $!
await '[[ -z $(squeue --noheader) ]]'
"$holon" status sweep | grep ': done'
"""


@pytest.mark.slow
def test_a_sweep_outlasts_a_controller_that_hangs(holon):
    holon.write("m.yaml", WALKERS)
    holon.under_slurm(PRELUDE + TIME_OUT)
    assert "timed out" in (holon.folder / "said").read_text()
    assert [path.read_text().count("Running") for path in holon.folder.rglob("run.log")] == [1] * 3
