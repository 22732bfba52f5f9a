"""What wastes an allocation on a cluster, against mock schedulers. test_slurm.py has a real one."""

import os
import re
import signal

import pytest
from conftest import only_message
from mock_cluster import DIALECTS, ENDLESS, ONE_STEP, WALKERS, Cluster, wait_for

TIMED_OUT = (
    "echo 'sbatch: error: Batch job submission failed: Socket timed out on send/recv operation' >&2; exit 1"
)


def submit(cluster, *flags, model=WALKERS):
    return cluster.succeed("submit", cluster.holon.model(model), "--out", "out", *flags)


def sweep(cluster, *flags):
    return cluster.succeed("sweep", cluster.holon.model(WALKERS), "--out", "out", "--submit", *flags)


def verdict(cluster):
    status = cluster.status()
    return status["state"], status["reason"]


@pytest.mark.parametrize("variable", ["SLURM_STEP_NUM_TASKS", "PMI_SIZE"])
@pytest.mark.parametrize("command", ["run", "compare", "roundtrip"])
def test_copies_that_mpi_does_not_join_are_refused(holon, command, variable):
    done = holon.call(command, holon.model(WALKERS), env={variable: "4"})
    assert "4 processes were started, but each is alone" in only_message(done, 2)
    assert not (holon.folder / "results").exists()


def test_separate_runs_under_one_launcher_say_so(holon):
    holon.run(WALKERS, "--ranks", 1, env={"SLURM_STEP_NUM_TASKS": "4"})
    holon.run(WALKERS, env={"SLURM_NTASKS": "4"})
    holon.run(WALKERS, ranks=2, env={"SLURM_STEP_NUM_TASKS": "4"})
    assert "3 ranks were asked for, but MPI sees 2" in holon.refusal(WALKERS, "--ranks", 3, ranks=2)


def test_a_launcher_that_does_not_suit_mpi_ends_the_chain(holon):
    cluster = Cluster(holon, "slurm")
    cluster.install("unsuited", '"$@" & "$@"; status=$?; wait; exit $status')
    submit(cluster, "--ranks", 2, "--launcher", "unsuited", *ONE_STEP)
    assert cluster.drain() == 1
    assert verdict(cluster)[0] == "failed" and "2 ranks were asked for, but MPI sees 1" in verdict(cluster)[1]


def end_while_running(cluster, signals, index=0, state="ended"):
    job = cluster.waiting[0]
    process = cluster.start(job, index)
    try:
        wait_for(lambda: list((cluster.holon.folder / "out").rglob("series.csv")))
        for number in signals:
            os.killpg(process.pid, number) if number == signal.SIGKILL else process.send_signal(number)
        process.wait(60)
    finally:
        if process.poll() is None:
            os.killpg(process.pid, signal.SIGKILL)
    cluster.end(job, state)


@pytest.mark.parametrize("scheduler", DIALECTS)
@pytest.mark.parametrize(("signals", "state"), [([signal.SIGTERM], "ended"), ([signal.SIGKILL], "deleted")])
def test_cancelling_the_running_job_ends_the_chain(holon, scheduler, signals, state):
    cluster = Cluster(holon, scheduler)
    submit(cluster, *ENDLESS, "--time", "1:00:00")
    end_while_running(cluster, signals, state=state)
    assert cluster.drain() == (state == "deleted") and verdict(cluster) == ("stopped", "it was cancelled")
    submit(cluster, *ONE_STEP)
    cluster.run_next()
    assert verdict(cluster)[0] == "queued"


@pytest.mark.parametrize(
    ("scheduler", "asked", "reply"),
    [
        ("slurm", "--states=all", "COMPLETING  TimeLimit  N/A"),
        ("slurm", "--states=all", "COMPLETING  NodeDown  N/A"),
        ("slurm", "--states=all", "COMPLETING  None  2030-01-01T00:00:00"),
        ("pbs", "-f", "    resources_used.walltime = 01:00:02\n    Resource_List.walltime = 01:00:00"),
        ("lsf", "exit_reason", "TERM_PREEMPT"),
    ],
)
def test_the_schedulers_own_sigterm_does_not(holon, scheduler, asked, reply):
    cluster = Cluster(holon, scheduler)
    submit(cluster, *ENDLESS, "--time", "1:00:00")
    (cluster.folder / "reply").write_text(reply + "\n")
    is_ending = f'[[ " $* " == *" {asked} "* && -e $here/../out/series.csv && -v {cluster.id_variable} ]]'
    cluster.wrap(DIALECTS[scheduler][2], f'if {is_ending}; then cat "$here/reply"; else real "$@"; fi')
    end_while_running(cluster, [signal.SIGTERM])
    assert verdict(cluster)[0] == "queued" and len(cluster.waiting) == 1


def test_the_accounts_remember_a_cancellation_that_the_queue_has_forgotten(holon):
    cluster = Cluster(holon, "slurm")
    submit(cluster, *ENDLESS)
    end_while_running(cluster, [signal.SIGKILL])
    cluster.install("sacct", "echo 'CANCELLED by 1000'")
    assert cluster.drain() == 1 and verdict(cluster) == ("stopped", "it was cancelled")


@pytest.mark.parametrize("scheduler", DIALECTS)
@pytest.mark.parametrize("when", ["waiting", "running"])
def test_cancelling_an_array_ends_the_sweep(holon, scheduler, when):
    cluster = Cluster(holon, scheduler)
    sweep(cluster, "--seeds", 3, "--array-size", 2, "--time", "1:00:00", *ENDLESS)
    if when == "running":
        end_while_running(cluster, [signal.SIGTERM], index=1)
    else:
        cluster.end(cluster.waiting[0], "deleted")
    assert cluster.drain() == 1 and verdict(cluster) == ("stopped", "it was cancelled")


@pytest.mark.parametrize(
    ("scheduler", "reply", "reason"),
    [
        ("slurm", "echo PENDING Priority", "Slurm says: Priority$"),
        ("slurm", "echo PENDING PartitionTimeLimit", "PartitionTimeLimit; it cannot start as it is"),
        (
            "pbs",
            r"printf '    job_state = Q\n    comment = Can Never Run: Insufficient amount of res\n"
            r"\tource: mem\n    etime = 1\n'",
            "PBS says: Can Never Run: Insufficient amount of resource: mem; it cannot start",
        ),
        ("lsf", "[[ $3 == stat ]] && echo PEND || echo Not enough hosts", "LSF says: Not enough hosts$"),
    ],
)
@pytest.mark.parametrize("command", [submit, sweep])
def test_status_says_why_a_job_waits(holon, scheduler, reply, reason, command):
    cluster = Cluster(holon, scheduler)
    command(cluster)
    cluster.install(DIALECTS[scheduler][2], reply)
    assert verdict(cluster)[0] == "queued" and re.search(reason, verdict(cluster)[1])


def test_slurms_variables_do_not_beat_the_options(holon):
    cluster = Cluster(holon, "slurm")
    cluster.env |= {
        "SBATCH_PARTITION": "theirs",
        "SBATCH_QOS": "kept",
        "SBATCH_WAIT": "1",
        "SQUEUE_STATES": "R",
    }
    cluster.wrap("sbatch", 'env >"$here/env"; real "$@"')
    cluster.wrap("squeue", '[[ -v SQUEUE_STATES ]] || real "$@"')
    submit(cluster, "--queue", "mine", "--account", "a'b \\c#", "--directive", '-C "x y" # why')
    words = cluster.jobs[0]["arguments"]
    assert {"--partition=mine", "--account=a'b \\c#"} < set(words) and words[-3:] == [
        "-C",
        "x y",
        "job/job.sh",
    ]
    passed = (cluster.folder / "env").read_text()
    assert "SBATCH_QOS=kept" in passed and "SBATCH_WAIT" not in passed and verdict(cluster)[0] == "queued"


def test_a_job_is_looked_for_on_the_cluster_that_took_it(holon):
    cluster = Cluster(holon, "slurm")
    cluster.wrap("sbatch", 'echo "$(real "$@");big"')
    cluster.wrap("scancel", '[[ " $* " == *" --clusters=big "* ]] && real "$@"')
    cluster.wrap("squeue", '[[ " $* " == *" --clusters=big "* ]] && echo "CLUSTER: big" && real "$@"')
    submit(cluster, *ONE_STEP)
    assert (cluster.status()["state"], cluster.status()["job"]) == ("queued", "100;big")
    cluster.run_next()
    assert cluster.jobs[1]["arguments"][-3:-1] == ["--dependency=afterany:100", "--clusters=big"]
    assert (cluster.status()["state"], cluster.status()["job"]) == ("queued", "101;big")
    cluster.succeed("cancel", "out")
    assert not cluster.waiting


def time_out(cluster, call, *, is_queued):
    """Has one call of sbatch, counted from 1, lose its answer or its question."""
    lost = 'real "$@" >/dev/null' if is_queued else ":"
    count = 'echo >>"$here/calls"; calls=$(wc -l <"$here/calls")'
    cluster.wrap("sbatch", f'{count}\nif ((calls == {call})); then {lost}; {TIMED_OUT}; fi\nreal "$@"')


@pytest.mark.parametrize("is_queued", [False, True])
@pytest.mark.parametrize("call", [1, 3, pytest.param(4, marks=pytest.mark.slow)])
def test_a_sweep_outlasts_a_time_out_and_runs_no_member_twice(holon, call, is_queued):
    cluster = Cluster(holon, "slurm")
    time_out(cluster, call, is_queued=is_queued)
    sweep(cluster, "--seeds", 4, "--array-size", 2)
    assert cluster.drain() == 4 + is_queued and verdict(cluster)[0] == "done"
    assert [log.read_text().count("Running") for log in holon.folder.glob("out/runs/*/job/run.log")] == [
        1
    ] * 4


def test_a_chain_does_not_fork_when_a_job_is_queued_twice(holon):
    cluster = Cluster(holon, "slurm")
    time_out(cluster, 2, is_queued=True)
    submit(cluster, *ONE_STEP)
    assert cluster.drain() == 4 and verdict(cluster)[0] == "done" and len(cluster.jobs) == 5


def test_an_older_pbs_gets_arrays_as_small_as_the_limit(holon):
    cluster = Cluster(holon, "pbs")
    cluster.wrap("qsub", "[[ $* != *%* ]] || { echo 'qsub: illegal -J value' >&2; exit 2; }\nreal \"$@\"")
    sweep(cluster, "--seeds", 5, "--jobs", 2, "--steps", 2, *ONE_STEP)
    cluster.drain()
    assert verdict(cluster)[0] == "done" and max(job["elements"] for job in cluster.jobs) == 2


ASKED = {
    "slurm": r"--mem-per-cpu=(\d+)M",
    "pbs": r"select=.*:mem=(\d+)mb",
    "lsf": r"rusage\[mem=(\d+)MB/task",
}


@pytest.mark.parametrize("scheduler", DIALECTS)
def test_memory_is_asked_for_by_the_estimate_or_as_told(holon, scheduler):
    cluster = Cluster(holon, scheduler)

    def asked(*flags, command="submit"):
        done = cluster.call(command, holon.model(WALKERS), "--set", "agents=4e7", "--dry-run", *flags)
        estimate = 1000 * float(re.search(r"about ([\d.]+) GB a rank", done.stderr)[1])
        return [int(megabytes) for megabytes in re.findall(ASKED[scheduler], done.stdout)], estimate

    for flags, command in [(("--ranks", 2), "submit"), (("--ranks", 2, "--submit"), "sweep")]:
        (megabytes,), estimate = asked(*flags, command=command)
        assert estimate < megabytes < 1.5 * estimate
    assert asked("--ranks", "2,32", "--submit", command="scale")[0][0] < megabytes / 3
    assert asked("--ranks", 2, "--memory", "1.5 gb")[0] == [1536]
    assert asked("--ranks", 2, "--memory", "none")[0] == []
    own = {"slurm": "--mem=9G", "pbs": "-l select=2:ncpus=1:mem=9gb", "lsf": "-R rusage[mem=9GB]"}[scheduler]
    assert asked("--ranks", 2, "--directive", own)[0] == []
    assert submit(cluster, "--dry-run", "--directive", own).count("select=") == (scheduler == "pbs")
    both = cluster.call("submit", holon.model(WALKERS), "--directive", own, "--memory", "1G")
    assert "remove one of them" in only_message(both, 2)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        *(
            (["--memory", size], "--memory needs a size")
            for size in ("4000", "0G", "4GG", "-1G", "G", "nanG")
        ),
        (["--directive", "-l mem=4gb"], "give --memory for each rank"),
    ],
)
def test_memory_that_could_be_misread_is_refused(holon, flags, message):
    assert message in only_message(Cluster(holon, "pbs").call("submit", holon.model(WALKERS), *flags), 2)
