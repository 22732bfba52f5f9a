"""The command line: help, bad usage, what `run` and `check` say, and progress."""

import os
import pty
import re
import select
import subprocess
import time
from pathlib import Path

import pytest

WALKERS = """
    name: walkers
    parameters: {agents: 20}
    space: {size: [10, 10]}
    time: {steps: 5}
    types: {walker: {rules: [{do: random_walk(0.1)}]}}
    start: [{add: {walker: agents}}]
    measures: {across: mean(position.x)}
"""

PINNED = """
    space: {size: [20, 20]}
    time: {steps: 20}
    types: {grain: {radius: 0.5, mass: 0}}
    start: [{file: rows.csv}]
    observers: {adhesion: {schedule: fixed, threshold: 2, wait: 4, learn_every: 5}}
"""

EVERYTHING = """
    name: everything
    description: One of each.
    parameters: {pace: 0.05, agents: 60, calm: false}
    space: {size: [12, 8], periodic: [true, false]}
    time: {step: 0.1, steps: 1500}
    regions: {pillar: {sphere: {at: [6, 4], radius: 1}}}
    walls: [{outside: pillar}]
    flows: [{velocity: [0.25, 0], in: pillar}]
    behaviours:
      wander: {do: random_walk(pace)}
    types:
      grain:
        radius: 0.5
        state: {age: 0, home: position}
        rules:
          - wander
          - let: {crowd: count(grain within 2)}
            when: crowd > 3
            do: [age += 1, push(home - position)]
      dust: {rules: [wander]}
    start: [{add: {grain: agents}, in: {box: {from: [0, 0], to: [4, 8]}}}]
    sources: [{every: 10, add: {dust: 2}}]
    events: [{from: 30, until: 40, set: {pace: 0}, if: calm}]
    observers: {adhesion: {schedule: fixed, threshold: 33}}
    measures: {oldest: max(age over grain)}
    stop: oldest > 100
"""


def test_version_is_printed_once(holon):
    done = holon.call("--version", ranks=2)
    assert done.returncode == 0
    assert re.fullmatch(r"holon \d+\.\d+\.\d+\n", done.stdout)


@pytest.mark.parametrize(
    ("command", "option"),
    [
        ("run", "--snapshot-every"),
        ("check", "--set"),
        ("compare", "--seeds"),
        ("submit", "--nodes"),
        ("sweep", "--vary"),
        ("scale", "--weak"),
        ("status", "--json"),
        ("cancel", "--help"),
    ],
)
def test_each_command_has_help(holon, command, option):
    assert f"\n  {command} " in holon.call("--help").stdout
    done = holon.call(command, "--help")
    assert (done.returncode, done.stderr) == (0, "")
    assert re.match(f"usage: holon {command} (MODEL|DIR) ", done.stdout)
    assert f"\n  {option} " in done.stdout
    assert holon.call("help", command).stdout == done.stdout


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("", "a command is needed"),
        ("rnu m.yaml", "did you mean 'run'?"),
        ("m.yaml", "did you mean 'holon run m.yaml'?"),
        ("run", "run needs a model file"),
        ("run absent.yaml", "absent.yaml: No such file"),
        ("run m.yaml m.yaml", "one model at a time"),
        ("run m.yaml agents=3", "put --set before"),
        ("run m.yaml --sede 3", "did you mean '--seed'?"),
        ("run m.yaml --step 3", "did you mean '--steps'?"),
        ("run m.yaml --seeds 3", "run has no option '--seeds'"),
        ("run m.yaml --steps", "--steps needs a value"),
        ("run m.yaml --out --overwrite", "--out needs a value"),
        ("run m.yaml --steps -1", "--steps needs a whole number"),
        ("run m.yaml --steps 1.5", "--steps needs a whole number"),
        ("run m.yaml --steps 10x", "--steps needs a whole number"),
        ("run m.yaml --seed 9007199254740993", "--seed needs a whole number"),
        ("run m.yaml --abstraction maybe", "needs on or off"),
        ("run m.yaml --quiet=yes", "--quiet takes no value"),
        ("run m.yaml --set agents", "--set needs NAME=VALUE"),
        ("check m.yaml --set agnets=3", "did you mean 'agents'?"),
        ("compare m.yaml --seeds 0", "--seeds needs a whole number from 1"),
        ("compare m.yaml", "the model has no observer"),
        ("run m.yaml --wall-time 1:30", "--wall-time needs seconds, H:MM:SS"),
        ("submit m.yaml --ranks 0", "--ranks needs a whole number from 1"),
        ("status", "status needs the folder of a run or a sweep"),
        ("status a b", "one folder at a time"),
        ("job .", "for holon's own job scripts"),
    ],
)
def test_bad_usage_gets_one_line_and_writes_nothing(holon, arguments, message):
    holon.write("m.yaml", WALKERS)
    done = holon.call(*arguments.split())
    assert (done.returncode, done.stdout) == (2, "")
    assert re.fullmatch(r"holon: .*\n", done.stderr)
    assert message in done.stderr
    assert [path.name for path in holon.folder.iterdir()] == ["m.yaml"]


@pytest.mark.parametrize(
    "arguments", ["run m.yaml --sede 3", "check absent.yaml", "run m.yaml --out /proc/out"]
)
def test_every_rank_fails_alike_and_one_says_why(holon, arguments):
    holon.write("m.yaml", WALKERS)
    reporting = ["sh", "-c", '"$@"; echo "status $?"', "sh", holon.program, *arguments.split()]
    done = subprocess.run(
        ["mpirun", "-n", "3", *reporting], cwd=holon.folder, capture_output=True, text=True, timeout=60
    )
    assert done.stdout.splitlines() == ["status 2"] * 3
    assert done.stderr.count("holon: ") == 1


def test_commands_that_start_ranks_refuse_to_be_ranks(holon):
    done = holon.call("sweep", holon.model(WALKERS), ranks=2)
    assert done.returncode == 2
    assert "leave out mpirun" in done.stderr


def test_output_that_cannot_be_printed_is_a_failure(holon):
    with Path("/dev/full").open("w") as full:
        done = subprocess.run(
            holon.argv("check", holon.model(WALKERS)),
            stdout=full,
            stderr=subprocess.PIPE,
            text=True,
            timeout=60,
        )
    assert done.returncode == 1
    assert "cannot write to standard output: No space left" in done.stderr


def test_options_override_the_model(holon):
    summary = holon.run(
        WALKERS, "--steps=1e1", "--seed", 7, "--set", "agents=3", "--set", "agents=2*4"
    ).summary
    assert (summary["steps"], summary["seed"], summary["agents"]) == (10, 7, 8)


def test_run_reports_once_what_it_wrote(holon):
    run = holon.run(WALKERS, ranks=2)
    assert run.output.count("Running walkers for 5 steps on 2 ranks, seed 1\n") == 1
    assert run.output.count(run.checksum) == 1
    assert float(re.search(r"across +(\S+)", run.output)[1]) == pytest.approx(run.measures["across"])
    assert run.output.endswith(f"Results are in {run.folder}\n")
    assert "bstract" not in run.output


def test_run_says_what_stopped_it(holon):
    run = holon.run(WALKERS + "    stop: step >= 3\n")
    assert "at most 5 steps" in run.output
    assert "stopped by: step >= 3" in run.output
    assert run.summary["steps"] == 3


def test_run_says_what_was_abstracted(holon):
    two_rows_and_one_apart = [(2 + 0.9 * i, y) for y in (2, 12) for i in range(4)] + [(17, 17)]
    holon.write("rows.csv", "x,y\n" + "".join(f"{x},{y}\n" for x, y in two_rows_and_one_apart))
    run = holon.run(PINNED, ranks=2)
    assert "Abstraction turned 9 agents into 3: 8 (88.9%) ended up in 2 meta-agents." in run.output
    assert f"holon compare {run.folder}/model.yaml" in run.output
    assert "the observer waits until after step 4" in holon.run(PINNED, "--steps", 4).output
    assert "waits" not in holon.run(PINNED.replace("schedule: fixed, ", ""), "--steps", 4).output
    plain = holon.run(PINNED, "--abstraction", "off")
    assert "abstraction off" in plain.output
    assert (plain.summary["abstraction"], plain.summary["subsumed"]) == (False, 0)


def test_quiet_prints_nothing(holon):
    assert holon.run(WALKERS, "--quiet").output == ""


def test_check_explains_every_part_once_and_writes_nothing(holon):
    model = holon.model(EVERYTHING)
    done = holon.call("check", model, "--set", "agents=7*3", ranks=2)
    assert (done.returncode, done.stderr) == (0, "")
    for phrase in [
        "One of each.",
        "agents = 7*3 (from --set)",
        "2-D, of size [12, 8]",
        "x periodic, y walled",
        "1,500 steps of 0.1, to time 150",
        "pillar: disc of radius 1; area 3.142",
        "agents stay outside pillar",
        "velocity [0.25, 0] in pillar",
        "random_walk(pace)",
        "state: age 0, home = position",
        "let  crowd = count(grain within 2)\n      when crowd > 3\n      do   age += 1\n",
        "21 grain at random in a rectangle of 4 by 8",
        "2 dust at random, every 10 steps",
        "from step 30, until step 40, only if calm\n      set  pace = 0",
        "threshold of 33",
        "oldest = max(age over grain)",
        "when oldest > 100",
    ]:
        assert done.stdout.count(phrase) == 1, phrase
    assert done.stdout.count("behaviours: wander") == 2
    assert "(null)" not in done.stdout
    assert list(holon.folder.iterdir()) == [model]


def test_check_names_the_line_of_a_mistake(holon):
    done = holon.call("check", holon.write("m.yaml", WALKERS.replace("measures", "measurse")).name)
    assert (done.returncode, done.stdout) == (2, "")
    assert re.fullmatch(r"holon: m.yaml:7: .*did you mean 'measures'\?\n", done.stderr)


def first_progress(holon, ranks, on_terminal):
    """What an endless run prints, up to its first report of the time left."""
    model = holon.model(WALKERS + "    output: {series_every: 1000000}\n")
    reading, writing = pty.openpty() if on_terminal else os.pipe()
    argv = holon.argv("run", model, "--steps", 2_000_000_000, ranks=ranks)
    environment = os.environ | {"TERM": "xterm"}
    text, deadline = "", time.monotonic() + 60
    with subprocess.Popen(
        argv, cwd=holon.folder, env=environment, stdin=subprocess.DEVNULL, stdout=writing
    ) as run:
        try:
            while " left" not in text:
                assert run.poll() is None and time.monotonic() < deadline, text
                if select.select([reading], [], [], 0.1)[0]:
                    text += os.read(reading, 4096).decode()
        finally:
            run.terminate()
    os.close(reading)
    os.close(writing)
    return text


PROGRESS = r"step [\d,]+ of 2,000,000,000 \(\d+%\), [\d.,]+( million)? steps/s, \d[^,]* left"


@pytest.mark.parametrize("ranks", [1, 2])
def test_progress_is_a_bar_on_a_terminal(holon, ranks):
    assert re.search(r"\r\x1b\[K.*\[[#-]{16}\] " + PROGRESS, first_progress(holon, ranks, on_terminal=True))


# Each rank under mpirun writes to a pseudo-terminal, even when mpirun writes to a log.
@pytest.mark.parametrize("ranks", [1, 2])
def test_progress_is_plain_lines_in_a_log(holon, ranks):
    assert re.fullmatch(
        r"Running [ -~]*\n" + PROGRESS + "\n?", first_progress(holon, ranks, on_terminal=False)
    )
