"""`holon submit` and `holon cancel` against mock schedulers, and a run's knowledge of its job's limit."""

import json
import os
import re
import shlex
import shutil
import signal
import time

import pytest
from mock_cluster import DIALECTS, ENDLESS, ONE_STEP, WALKERS, Cluster, wait_for

AWKWARD = """a b'c"d%j#e$(touch ran)`touch ran`\\f"""
ASKS = (
    "--nodes",
    2,
    "--ranks",
    5,
    "--time",
    "1-1:30:30",
    "--account",
    "bio",
    "--queue",
    "short",
    "--memory",
    "2G",
)
DIRECTIVES = {
    "slurm": "--job-name=holon-walkers|--nodes=2|--ntasks=5|--time=25:31:00|--account=bio|--partition=short"
    "|--mem-per-cpu=2048M",
    "pbs": "-N holon-walkers|-l select=1:ncpus=3:mpiprocs=3:mem=6144mb+1:ncpus=2:mpiprocs=2:mem=4096mb"
    "|-l place=scatter|-l walltime=25:30:30|-A bio|-q short",
    "lsf": '-J holon-walkers|-n 5|-R "span[ptile=3]"|-W 25:31|-P bio|-q short|-R "rusage[mem=2048MB/task]"',
}


def submit(cluster, *flags, out="out"):
    return cluster.succeed("submit", cluster.holon.write("m.yaml", WALKERS), "--out", out, *flags)


def summary(holon, out="out"):
    return json.loads((holon.folder / out / "summary.json").read_text())


def directives(script):
    return re.findall(r"^#(?:SBATCH|PBS|BSUB) (.*)", script, re.M)


@pytest.mark.parametrize("scheduler", DIALECTS)
def test_dry_run_prints_the_script_and_changes_nothing(holon, scheduler):
    cluster = Cluster(holon, scheduler)
    script = submit(cluster, *ASKS, "--directive", "--qos=long", "--dry-run")
    assert "|".join(directives(script)).startswith(DIRECTIVES[scheduler])
    assert directives(script)[-1] == "--qos=long"
    assert "mpirun -n 5 /" in script
    assert not cluster.jobs and not (holon.folder / "out").exists()
    submit(cluster, *ASKS, "--directive", "--qos=long")
    assert cluster.jobs[0]["script"] == script


@pytest.mark.parametrize("scheduler", DIALECTS)
def test_jobs_follow_each_other_to_the_last_step(holon, scheduler):
    cluster = Cluster(holon, scheduler)
    submit(cluster, *ONE_STEP, "--seed", 7, "--set", "pace=0.3")
    holon.write("m.yaml", "edited meanwhile")
    assert cluster.status()["state"] == "queued"
    cluster.run_next()
    assert (cluster.status()["state"], cluster.status()["step"]) == ("queued", 1)
    assert cluster.drain() == 2
    jobs = cluster.jobs
    assert [job["state"] for job in jobs] == ["ended"] * 3 + ["cancelled"]
    assert [job["after"] for job in jobs[1:]] == [job["id"] for job in jobs[:-1]]
    assert cluster.status()["state"] == "done"
    assert summary(holon)["checksum"] == holon.run(WALKERS, "--seed", 7, pace=0.3).checksum
    provenance = json.loads((holon.folder / "out/job/submission.json").read_text())["provenance"]
    assert provenance == summary(holon)["provenance"]


def test_awkward_names_stay_text(holon):
    cluster = Cluster(holon, "pbs")
    (holon.folder / AWKWARD).mkdir()
    holon.program = shutil.copy(holon.program, holon.folder / AWKWARD / "my holon")
    cluster.env["BASH_FUNC_module%%"] = (
        f'() {{ printf "%s\\n" "$2" >>{shlex.quote(str(holon.folder))}/loaded; }}'
    )
    model = holon.write("m.yaml", WALKERS.replace("walkers", json.dumps(AWKWARD + "\nx")))
    out = f"{AWKWARD}/{AWKWARD}"
    cluster.succeed(
        "submit", model, "--out", out, "--account", AWKWARD, "--module", AWKWARD, "--module", "gcc"
    )
    assert cluster.drain() == 1
    assert summary(holon, out)["finished"]
    assert (holon.folder / "loaded").read_text() == f"{AWKWARD}\ngcc\n"
    written = [shlex.split(line) for line in directives(cluster.jobs[0]["script"])]
    assert ["-A", AWKWARD] in written
    assert re.fullmatch(r"[\w-]+", written[0][1])
    assert not list(holon.folder.rglob("ran"))


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--out", "a\nb"], "line break"),
        (["--directive", "-x\nrm"], "--directive has a line break"),
        (["--queue", "a\rb"], "--queue has a line break"),
        (["--scheduler", "sge"], "needs slurm, pbs or lsf"),
        (["--time", "30"], "needs a minute or more"),
        (["--time", "1:30"], "needs seconds, H:MM:SS"),
        (["--nodes", "3", "--ranks", "2"], "2 ranks cannot fill 3 nodes"),
        (["--set", "pase=1"], "did you mean 'pace'?"),
        (["--set", "start=m.yaml"], "m.yaml"),
        (["--site", "absent.yaml"], "absent.yaml: No such file"),
    ],
)
def test_bad_input_queues_nothing(holon, flags, message):
    cluster = Cluster(holon, "slurm")
    done = cluster.call("submit", holon.write("m.yaml", WALKERS), *flags)
    assert (done.returncode, done.stdout) == (2, "")
    assert re.fullmatch(r"holon: .*\n", done.stderr) and message in done.stderr
    assert not cluster.jobs and not (holon.folder / "results").exists()


def test_site_file_is_found_and_flags_override_it(holon):
    model = holon.model(WALKERS)
    (holon.folder / ".config/holon").mkdir(parents=True)
    text = """
        scheduler: lsf
        ranks: 4
        time: 2:00:00
        queue: {}
        modules: [gcc, hdf5]
        directives: '#BSUB -M 4000'
        launcher: jsrun --np={{ranks}}
    """
    for path, queue in [(".config/holon/site.yaml", "home"), ("named.yaml", "named"), ("flag.yaml", "flag")]:
        holon.write(path, text.format(queue))

    def script(*flags, named=""):
        env = {"HOME": str(holon.folder), "HOLON_SITE": named}
        return holon.call("submit", model, "--dry-run", *flags, env=env).stdout

    assert "-q home" in script()
    assert "-q named" in script(named="named.yaml")
    assert "-q flag" in script("--site", "flag.yaml", named="named.yaml")
    mixed = script("--ranks", 8, "--module", "mine")
    assert {"-n 8", "-W 2:00", "-M 4000"} <= set(directives(mixed))
    assert re.findall(r"module load (\w+)", mixed) == ["gcc", "hdf5", "mine"]
    assert "jsrun --np=8 /" in mixed


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("acount: x", "a site file has no key 'acount'; did you mean 'account'?"),
        ("nodes: many", "'nodes' needs a whole number"),
        ("queue: [a, b]", "'queue' needs one value"),
        ('modules: ["a\\nb"]', "'modules' has a line break"),
    ],
)
def test_site_file_mistakes_name_their_line(holon, line, message):
    holon.write("site.yaml", f"scheduler: pbs\n{line}\n")
    done = holon.call("submit", holon.model(WALKERS), "--site", "site.yaml", "--dry-run")
    assert done.returncode == 2
    assert done.stderr.startswith(f"holon: site.yaml:2: {message}")


def test_scheduler_is_the_one_on_path(holon):
    cluster = Cluster(holon, "lsf")
    arguments = ("submit", holon.model(WALKERS), "--dry-run")
    env = {"HOME": str(holon.folder), "HOLON_SITE": ""}
    assert "#BSUB" in holon.call(*arguments, env=env | {"PATH": str(cluster.folder)}).stdout
    assert "none of sbatch, qsub and bsub" in holon.call(*arguments, env=env | {"PATH": "/absent"}).stderr


def test_submitting_again_continues_only_the_same_model(holon):
    cluster = Cluster(holon, "slurm")
    submit(cluster)
    again = ("submit", "m.yaml", "--out", "out")
    assert "job 100 is queued or running" in cluster.call(*again).stderr
    cluster.drain()
    assert "finished already" in submit(cluster)
    assert "pace was 0.1, and is now 2" in cluster.call(*again, "--set", "pace=2").stderr
    submit(cluster, "--steps", 5)
    assert (cluster.status()["state"], cluster.status()["steps"]) == ("queued", 5)
    cluster.drain()
    assert summary(holon)["agent_steps"] == 2 * 20
    submit(cluster, "--set", "pace=2", "--overwrite")
    cluster.drain()
    assert summary(holon)["checksum"] == holon.run(WALKERS, pace=2).checksum


def test_successor_takes_over_from_a_dead_node(holon):
    cluster = Cluster(holon, "slurm")
    cluster.install("doomed", 'test -e died && exec "$@"; touch died; "$@" --wall-time 0.001; kill -9 0')
    submit(cluster, "--launcher", "doomed")
    first = cluster.waiting[0]
    assert cluster.start(first).wait(60) == -signal.SIGKILL
    cluster.end(first)
    assert cluster.status()["state"] == "queued"
    assert cluster.drain() == 1
    assert summary(holon)["checksum"] == holon.run(WALKERS).checksum


@pytest.mark.parametrize(
    ("flags", "jobs", "reason"),
    [
        (["--launcher", "false"], 2, "2 jobs in a row made no progress.*status 1"),
        (["--launcher", "true"], 2, "2 jobs in a row made no progress.*status 0"),
        (["--launcher", "absent"], 1, "absent: not found"),
        (["--set", "start=rows.csv"], 1, r"rows\.csv:3: "),
        (["--module", "absent"], 1, "could not start"),
    ],
)
def test_hopeless_runs_end_the_chain_and_say_why(holon, flags, jobs, reason):
    cluster = Cluster(holon, "lsf")
    cluster.env["BASH_FUNC_module%%"] = "() { false; }"
    holon.write("rows.csv", "x,y\n1,1\n2,two\n")
    submit(cluster, *flags)
    assert cluster.drain() == jobs
    assert cluster.status()["state"] == "failed"
    assert re.search(reason, cluster.status()["reason"])


def test_refusals_of_the_scheduler_are_passed_on(holon):
    cluster = Cluster(holon, "slurm")
    submit(cluster, *ONE_STEP)
    (cluster.folder / "full").touch()
    assert cluster.drain() == 1
    assert cluster.status()["state"] == "stopped" and "too many jobs" in cluster.status()["reason"]
    done = cluster.call("submit", "m.yaml", "--out", "out")
    assert done.returncode == 2 and "sbatch: too many jobs" in done.stderr


def test_cancel_withdraws_a_queued_run_and_submit_continues_it(holon):
    cluster = Cluster(holon, "pbs")
    submit(cluster, *ONE_STEP)
    cluster.run_next()
    cluster.succeed("cancel", "out")
    assert not cluster.waiting
    assert (cluster.status()["state"], cluster.status()["reason"]) == ("stopped", "it was cancelled")
    assert "nothing is queued" in cluster.succeed("cancel", "out")
    submit(cluster)
    cluster.drain()
    assert summary(holon)["checksum"] == holon.run(WALKERS).checksum


@pytest.mark.parametrize(("how", "state"), [("cancel", "stopped"), ("file", "stopped"), ("signal", "queued")])
def test_a_running_job_stops_with_a_checkpoint(holon, how, state):
    cluster = Cluster(holon, "slurm")
    submit(cluster, *ENDLESS)
    first = cluster.waiting[0]
    job = cluster.start(first)
    try:
        wait_for((holon.folder / "out/status.json").exists)
        assert cluster.status()["state"] == "running"
        if how == "cancel":
            cluster.succeed("cancel", "out")
        elif how == "file":
            (holon.folder / "out/stop").touch()
        else:
            job.send_signal(signal.SIGUSR2)
        assert job.wait(60) == 0
    finally:
        if job.poll() is None:
            os.killpg(job.pid, signal.SIGKILL)
    cluster.end(first)
    assert cluster.status()["state"] == state
    assert len(cluster.waiting) == (state == "queued")
    assert list((holon.folder / "out/checkpoints").iterdir())


PBS_REPLY = (
    "Job Id: 7\n    resources_used.walltime = 00:00:00\n    Resource_List.walltime = {}\n    stime = {}"
)


@pytest.mark.parametrize(
    ("scheduler", "reply", "stops"),
    [
        ("slurm", "8 1-00:00:00\n7 0:03", True),
        ("slurm", "7 1-00:00:03", False),
        ("slurm", "7 UNLIMITED", False),
        ("pbs", PBS_REPLY.format("01:00:00", time.ctime(time.time() - 3599)), True),
        ("pbs", PBS_REPLY.format("48:00:00", time.ctime(time.time() - 3599)), False),
        ("lsf", "60.0/host 3598 second(s)", True),
        ("lsf", "60.0/host 70 second(s)", False),
        ("lsf", "01:00:00 00:59:58", True),
        ("lsf", "- 70 second(s)", False),
    ],
    ids=lambda value: "reply" if " " in str(value) else None,
)
def test_a_run_stops_before_its_jobs_limit(holon, scheduler, reply, stops):
    cluster = Cluster(holon, scheduler)
    cluster.install(DIALECTS[scheduler][2], f"echo {shlex.quote(reply)}")
    done = holon.call("run", holon.model(WALKERS), env=cluster.env | {cluster.id_variable: "7"})
    assert done.returncode == (75 if stops else 0), done.stderr


def test_the_scripts_own_limit_stands_in_for_a_silent_scheduler(holon):
    cluster = Cluster(holon, "lsf")
    env = cluster.env | {"LSB_JOBID": "7", "HOLON_JOB_END": str(int(time.time()))}
    assert holon.call("run", holon.model(WALKERS), env=env).returncode == 75
