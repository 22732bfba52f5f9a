"""The logic of ./dev bench --against. Nothing here builds holon, or judges a measured time."""

import subprocess
from pathlib import Path

import numpy as np
import pytest
from pytest import approx
from scipy import stats

from bench import against, workloads
from bench.against import Outcome, Ratio
from bench.earlier import Commit
from bench.harness import BenchmarkError, Setup
from bench.workloads import Workload

DOTS = "space: {size: [9, 9]}\ntime: {steps: 1}\ntypes: {dot: {}}\nstart: [{add: {dot: 20}}]\n"


@pytest.mark.parametrize("turns", [2, 4, 5, 6, 9, 40])
def test_the_interval_is_students_on_the_logarithms(turns):
    now, then = np.random.default_rng(turns).lognormal(0, 0.1, (2, turns))
    logs, ratio = np.log(now / then), Ratio.of(now, then)
    assert ratio.mean == approx(stats.gmean(now / then))
    expected = stats.t.interval(0.95, turns - 1, logs.mean(), stats.sem(logs))
    assert ratio.interval == approx(np.exp(expected), rel=1e-3)


@pytest.mark.parametrize(
    "now, verdict",
    [
        ([1.1, 2.21, 4.39], "slower"),
        ([0.9, 1.79, 3.61], "faster"),
        ([1.5, 1.9, 4.4], "not measurable"),
        ([2], "unknown"),
    ],
)
def test_a_difference_counts_only_beyond_the_noise(now, verdict):
    assert Ratio.of(now, [1, 2, 4][: len(now)]).verdict == verdict


@pytest.mark.parametrize("then, word", [("aa", "same"), ("bb", "differ"), ("ab", "vary between runs")])
def test_checksums_are_compared_over_all_turns(then, word):
    assert against.findings([Outcome(1, "a")] * 2, [Outcome(1, checksum) for checksum in then])[-1] == word


def test_the_programs_take_turns_to_go_first():
    order = []
    against.take_fair_turns({side: lambda side=side: order.append(side) for side in "ab"}, 3)
    assert "".join(order) == "abbaab"


@pytest.mark.slow
def test_what_the_earlier_commit_cannot_run_is_reported_and_the_rest_is_timed(holon, capsys):
    script = f"""
        #!/bin/sh
        grep -q novelty "$2" && echo "holon: there is no novelty" >&2 && exit 2
        exec '{holon.program}' "$@"
    """
    earlier = holon.write("earlier", script)
    earlier.chmod(0o755)
    now, then = (Setup(Path(program), holon.folder, 1) for program in (holon.program, earlier))
    chosen = {"new": Workload(DOTS + "# novelty", 3), "old": Workload(DOTS, 3, writes=("output",))}
    against.compare(now, then, chosen)
    _, new, old = capsys.readouterr().out.splitlines()
    assert new.endswith("the earlier commit cannot run it: there is no novelty") and old.endswith("same")
    with pytest.raises(BenchmarkError, match="the present program failed on new"):
        against.compare(then, now, {"new": chosen["new"]})


def test_a_name_picks_a_benchmarks_workloads_or_one():
    assert list(workloads.choose("sites")) == ["sites/museum", "sites/schelling"]
    assert list(workloads.choose("sites/museum")) == ["sites/museum"]
    with pytest.raises(BenchmarkError, match="no workload 'site'; choose from spheres, "):
        workloads.choose("site")


@pytest.mark.slow
def test_every_workload_is_a_valid_model(holon):
    for name, workload in workloads.choose(None).items():
        settings = [f"--set={key}={value}" for key, value in workload.parameters.items()]
        done = holon.call("check", holon.model(workload.model), *settings)
        assert done.returncode == 0, (name, done.stderr)


@pytest.fixture
def project(tmp_path):
    """A checkout of one commit, whose program holds the flags that it was configured with."""
    root = tmp_path / "project"
    (root / "inner").mkdir(parents=True)
    (root / "dev").write_text("build_packages=(gcc\n  libcsv-dev)\nrun_packages=(openmpi-bin)\n")
    (root / "configure.ac").write_text(
        "AC_INIT([a], [1])\nAC_PROG_CC\nAC_CONFIG_FILES([Makefile])\nAC_OUTPUT\n"
    )
    (root / "Makefile.in").write_text(
        "CC = @CC@\nholon:\n\ttest '@CFLAGS@' != -O0 && echo '@CFLAGS@' >holon\n"
    )
    git = "git -c user.name=a -c user.email=a@example.org -c commit.gpgsign=false"
    subprocess.run(f"git init -q && git add . && {git} commit -qm a", shell=True, cwd=root, check=True)
    return root


def test_a_commit_is_found_only_in_the_projects_own_checkout(project):
    assert Commit.find(project, "HEAD").debian_packages() == ["gcc", "libcsv-dev"]
    for name in "nonsense", "HEAD~1", "HEAD:dev", "^HEAD", "--all", "":
        with pytest.raises(BenchmarkError, match="names no commit"):
            Commit.find(project, name)
    for folder in project.parent, project / "inner":
        with pytest.raises(BenchmarkError, match="is no git checkout"):
            Commit.find(folder, "HEAD")


@pytest.mark.slow
def test_a_build_has_the_present_flags_and_is_kept_only_if_it_succeeds(project, tmp_path, capsys):
    def build(flags):
        (tmp_path / "Makefile").write_text("CC = gcc\n")
        (tmp_path / "config.status").write_text(f"#!/bin/sh\necho \"'CFLAGS={flags}'\"\n")
        (tmp_path / "config.status").chmod(0o755)
        return Commit.find(project, "HEAD").build(tmp_path / "cache", tmp_path)

    assert build("-O1 -g").read_text() == "-O1 -g\n" and "building" in capsys.readouterr().out
    assert build("-O1 -g").exists() and not capsys.readouterr().out
    for _ in range(2):
        with pytest.raises(BenchmarkError, match="cannot be built, since make failed; see .*build.log"):
            build("-O0")
