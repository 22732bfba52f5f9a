"""The files that a run writes, and the folder that they go to."""

import contextlib
import itertools
import subprocess
import time
from pathlib import Path

import h5py
import numpy as np
import pytest
from conftest import contents

# Every value follows from the start, so the files can be checked against arithmetic.
DRIFT = """
    name: drift
    parameters: {agents: 12, dimensions: 3}
    space: {size: 16, dimensions: dimensions, periodic: true}
    time: {step: 0.25, steps: 7}
    motion: {dynamics: inertial}
    types:
      mote:
        velocity: random_direction()
        state: {age: 0, old: false, home: position}
        rules: [{do: age += 1}, {when: age >= 3, do: old = true}]
      stone: {}
    start: [{add: {mote: agents, stone: agents / 4}}]
    measures: {third: step / 3, undefined: sqrt(-1 - count())}
    output: {series_every: 3}
"""

STICKY = """
    space: {size: [12, 12], periodic: true}
    time: {step: 0.1, steps: 60}
    types: {grain: {radius: 0.5, cohesion: 0.3, rules: [{do: random_walk(0.05)}]}}
    start: [{add: {grain: 60}}]
    observers: {adhesion: {schedule: fixed, threshold: 3, wait: 5, learn_every: 5}}
"""

AGENT_DATASETS = {"id", "type", "position", "velocity", "parent", "radius", "mass", "age", "old", "home"}
META_AGENT_DATASETS = {"id", "parent", "kind", "size", "confidence", "position"}


def snapshot_steps(run):
    return [int(path.stem.removeprefix("step-")) for path in run.snapshots]


def test_series_has_each_interval_and_the_last_step_exactly(holon):
    series = holon.run(DRIFT, ranks=2).series
    assert list(series) == ["step", "time", "agents", "subsumed", "meta_agents", "third", "undefined"]
    assert series["step"].tolist() == [0, 3, 6, 7]
    assert series["time"].tolist() == [0, 0.75, 1.5, 1.75]
    assert series["agents"].tolist() == [15] * 4
    assert series["third"].tolist() == [0, 1, 2, 7 / 3]
    assert np.isnan(series["undefined"]).all()


def test_summary(holon):
    summary = holon.run(DRIFT, ranks=3).summary
    expected = {"model": "drift", "steps": 7, "time": 1.75, "ranks": 3, "agents": 15, "agent_steps": 7 * 15}
    expected |= {"subsumed": 0, "meta_agents": 0, "top_meta_agents": 0, "spanning_meta_agents": 0}
    expected |= {"measures": {"third": 7 / 3, "undefined": None}, "rules_tried": 7 * 12 * 2}
    assert {key: summary[key] for key in expected} == expected
    assert summary["step_seconds"] > 0
    assert len(bytes.fromhex(summary["checksum"])) == 8


def test_snapshot_schedule_does_not_change_the_result(holon):
    flags = [(), ("--snapshot-every", 3), ("--snapshot-every", 0)]
    runs = [holon.run(STICKY, "--steps", 11, *each) for each in flags]
    assert [snapshot_steps(run) for run in runs] == [[11], [0, 3, 6, 9, 11], []]
    assert len({run.checksum for run in runs}) == 1


def test_no_steps_records_the_start(holon):
    run = holon.run(DRIFT, "--steps", 0)
    assert (snapshot_steps(run), run.series["step"].tolist(), run.summary["agent_steps"]) == ([0], [0], 0)


@pytest.mark.parametrize("dimensions", [2, 3])
def test_snapshot_holds_the_state(holon, dimensions):
    run = holon.run(DRIFT, "--snapshot-every", 7, ranks=3, dimensions=dimensions)
    with h5py.File(run.snapshots[-1]) as file:
        assert [file.attrs[name] for name in ("format_version", "step", "time")] == [1, 7, 1.75]
        assert file.attrs["size"].tolist() == [16] * dimensions
        assert file.attrs["periodic"].tolist() == [1] * dimensions
        assert list(file["agents/type"].attrs["names"]) == [b"mote", b"stone"]
    assert run.snapshots[-1].stat().st_size < 50_000, "reserved room was not given back"
    start, end = run.agents(0), run.agents()
    motes = end["type"] == 0
    assert set(end) == AGENT_DATASETS
    assert (len(set(end["id"])), motes.sum()) == (15, 12)
    assert end["position"].shape == end["velocity"].shape == end["home"].shape == (15, dimensions)
    assert np.linalg.norm(end["velocity"], axis=1) == pytest.approx(motes * 1.0)
    assert end["position"] == pytest.approx((start["position"] + 1.75 * end["velocity"]) % 16, abs=1e-5)
    assert end["home"][motes] == pytest.approx(start["position"][motes])
    assert end["age"].tolist() == (7 * motes).tolist()
    assert end["old"].tolist() == motes.tolist()


# The largest is written in several slices, of which the ranks may need different numbers.
@pytest.mark.parametrize(("agents", "ranks"), [(0, 4), (1, 4), (2, 4), (104_856, 2)])
def test_snapshot_is_the_same_on_any_ranks(holon, agents, ranks):
    alone, shared = (holon.run(DRIFT, "--steps", 1, ranks=n, agents=agents) for n in (1, ranks))
    rows = alone.summary["agents"]
    assert set(shared.agents()) == AGENT_DATASETS
    assert shared.agents()["position"].shape == (rows, 3)
    assert len(np.unique(shared.agents()["id"])) == rows >= agents
    np.testing.assert_equal(shared.agents(), alone.agents())
    assert set(shared.meta_agents()) == META_AGENT_DATASETS
    assert shared.meta_agents()["position"].shape == (0, 3)


def test_snapshot_holds_the_hierarchy(holon):
    run = holon.run(STICKY, ranks=3)
    agents, metas, summary = run.agents(), run.meta_agents(), run.summary
    assert summary["subsumed"] == np.count_nonzero(agents["parent"]) == run.series["subsumed"][-1]
    assert summary["meta_agents"] == len(metas["id"]) > summary["top_meta_agents"] > 0
    assert summary["top_meta_agents"] == (metas["parent"] == 0).sum()
    assert not set(metas["id"]) & set(agents["id"])
    assert metas["position"].shape == (len(metas["id"]), 2)
    for identity, size in zip(metas["id"], metas["size"], strict=True):
        assert size == (agents["parent"] == identity).sum() + metas["size"][metas["parent"] == identity].sum()
    np.testing.assert_equal(metas, holon.run(STICKY).meta_agents())


def tetrahedron_stl():
    faces = itertools.combinations(["0 0 0", "9 0 0", "0 9 0", "0 0 9"], 3)
    loops = ("".join(f"vertex {corner}\n" for corner in face) for face in faces)
    facets = (f"facet normal 0 0 0\nouter loop\n{loop}endloop\nendfacet\n" for loop in loops)
    return f"solid\n{''.join(facets)}endsolid\n"


def test_saved_model_repeats_the_run_from_another_folder(holon):
    (holon.folder / "my models").mkdir()
    holon.write("my models/cave.stl", tetrahedron_stl())
    holon.write("start #1.csv", "x,y,z\n1,1,1\n2,1,1\n")
    holon.write(
        "my models/cave.yaml",
        """
        name: cave
        parameters: {pace: 0.1, start: absent.csv, wind: [0, 0, 0], unused: }
        space: {fit: cave}
        time: {steps: 100}
        regions: {cave: {mesh: cave.stl}}
        walls: [{inside: cave}]
        types:
          bat:
            radius: 0.3
            rules:
              - do: |
                  random_walk(pace
                    + 0.01)
              - do: push(wind)
        start: [{file: start}, {add: {bat: 30}, in: cave}]
        observers: {adhesion: {}}
        measures: {height: mean(position.z)}
        """,
    )
    flags = ["--steps", 9, "--seed", 2**53 - 1, "--abstraction", "off", "--snapshot-every", 4]
    flags += ["--set", "pace=1/30", "--set", "start=start #1.csv", "--set", "wind=[0.01, 0, 0]"]
    first = holon.run(Path("my models/cave.yaml"), *flags)
    assert first.summary["agents"] == 32
    holon.folder = first.folder
    again = holon.run(first.folder / "model.yaml", ranks=2)
    assert (again.checksum, snapshot_steps(again)) == (first.checksum, [0, 4, 8, 9])
    for name in ("series.csv", "model.yaml"):
        assert (again.folder / name).read_text() == (first.folder / name).read_text()


def files_of_a_run(steps):
    stepped = {f"{kind}/step-{steps:010}.h5" for kind in ("snapshots", "checkpoints")}
    return stepped | {
        "model.yaml",
        "provenance.json",
        "series.csv",
        "status.json",
        "summary.json",
        "timing.csv",
        "snapshots.xmf",
    }


def test_default_folder_is_named_after_the_model(holon):
    assert holon.call("run", holon.model(DRIFT.replace("name: drift", "name: ../a b"))).returncode == 0
    assert set(contents(holon.folder / "results")) == {f"_._a_b/{name}" for name in files_of_a_run(7)}


def test_results_are_replaced_only_when_asked(holon):
    out = holon.run(DRIFT, "--snapshot-every", 1).folder
    (out / "notes.txt").write_text("mine")
    (out / "snapshots/step-final.h5").write_text("mine")
    before = contents(out)
    assert "add --overwrite" in holon.refusal(DRIFT, out=out)
    assert contents(out) == before
    holon.run(DRIFT, "--overwrite", "--steps", 2, out=out, ranks=2)
    written = files_of_a_run(2)
    assert set(contents(out)) == written | {"notes.txt", "snapshots/step-final.h5"}


def test_a_run_that_cannot_start_costs_no_results(holon):
    out = holon.run(DRIFT).folder
    before = contents(out)
    holon.write("bad.csv", "x,y\n1,NA\n")
    model = "{space: {size: [4, 4]}, time: {steps: 1}, types: {mote: {}}, start: [{file: bad.csv}]}"
    assert "bad.csv:2" in holon.refusal(model, "--overwrite", out=out)
    assert contents(out) == before


def test_a_saved_model_can_replace_its_own_results(holon):
    first = holon.run(DRIFT)
    checksum = first.checksum
    assert holon.run(first.folder / "model.yaml", "--overwrite", out=first.folder).checksum == checksum


def test_a_model_that_a_person_wrote_is_never_replaced(holon):
    model = holon.write("model.yaml", DRIFT)
    before = contents(holon.folder)
    assert "holon did not write this file" in holon.refusal(model, "--overwrite", out=".")
    assert contents(holon.folder) == before


@pytest.mark.parametrize(
    ("out", "cause"), [("file", "Not a directory"), ("file/below", "Not a directory"), ("/proc", "")]
)
def test_unwritable_folder_is_refused_before_the_run(holon, out, cause):
    holon.write("file", "mine")
    done = holon.call("run", holon.model(DRIFT), "--out", out)
    assert (done.returncode, done.stdout) == (2, "")
    assert done.stderr.startswith(f"holon: {out}: cannot write results there: {cause}")
    assert (holon.folder / "file").read_text() == "mine"


@pytest.mark.parametrize("ranks", [1, 3])
def test_full_disk_keeps_the_finished_snapshots(holon, ranks):
    flags = ["--snapshot-every", 1, "--set", "agents=2000"]
    message, left = holon.fill_disk(DRIFT, 1024, *flags, ranks=ranks)
    snapshots = sorted((left / "snapshots").iterdir())
    assert len(snapshots) >= 2
    assert f"step-{len(snapshots):010}.h5: cannot write" in message
    for step, path in enumerate(snapshots):
        with h5py.File(path) as file:
            assert file["agents/age"][()].max() == file.attrs["step"] == step
    assert not (left / "summary.json").exists()


def test_full_disk_leaves_no_half_row(holon):
    message, left = holon.fill_disk(DRIFT, 24, "--steps", 100_000, ranks=1)
    assert "series.csv: cannot write" in message
    assert (left / "series.csv").read_text().endswith(",nan\n")
    assert not [name for name in contents(left) if name.endswith(".part") or name == "summary.json"]


def test_a_snapshot_that_takes_no_bytes_ends_the_run(holon):
    every, out = 200, holon.folder / "out"
    steps = range(0, 500 * every, every)
    argv = holon.argv(
        "run", holon.model(DRIFT), "--out", out, "--steps", steps[-1], "--snapshot-every", every, ranks=2
    )
    with subprocess.Popen(argv, stdin=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as run:
        # Any sooner, and the links would count as earlier results.
        while run.poll() is None and not any(out.glob("snapshots/*.h5")):
            time.sleep(0.01)
        for step in steps[20:]:
            with contextlib.suppress(FileExistsError):
                (out / f"snapshots/step-{step:010}.h5.part").symlink_to("/dev/full")
        _, errors = run.communicate(timeout=60)
    assert (run.returncode, errors.count("holon: ")) == (1, 1), errors
    assert ".h5: cannot write: No space left on device" in errors
    assert not any(path.is_symlink() for path in (out / "snapshots").glob("*.h5"))
