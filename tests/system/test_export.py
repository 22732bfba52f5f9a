"""holon export, against the snapshots as h5py reads them. tests/validation has the field's own readers."""

import csv
import os
import shutil
import subprocess

import h5py
import numpy as np
import pytest
from conftest import Holon, only_message
from PIL import Image, ImageSequence

from holon import Run
from holon._export.h5md import write_h5md

pytestmark = pytest.mark.slow

# Its variables have names that the formats also use.
MODEL = """
    space: {size: [12, 8], origin: [-2, 1], periodic: [true, false]}
    time: {step: 0.1, steps: 20}
    types:
      ant:
        radius: 0.2
        state: {force: uniform(0, 1), fx: 3}
        rules: [{do: random_walk(0.1)}, {when: chance(0.03), do: remove()}]
      bee: {radius: 0.35, rules: [{do: random_walk(0.1)}]}
    sources: [{every: 2, add: {ant: 5, bee: 1}}]
    output: {snapshot_every: 10, frames: {every: 4, columns: [position]}}
"""
STEPS = [0, 10, 20]


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    run = Holon(tmp_path_factory.mktemp("export")).run(MODEL, ranks=2)
    first, middle, last = (set(run.agents(step)["id"]) for step in STEPS)
    assert not first and middle - last and last - middle
    return run


def export(holon, run, name, *flags):
    done = holon.call("export", run.folder, name, *flags)
    assert (done.returncode, done.stdout, done.stderr) == (0, f"{name}\n", "")
    return holon.folder / name


def read_csv(path):
    with path.open(newline="") as file:
        return list(csv.DictReader(file))


def test_csv_has_every_value(holon, run):
    rows = read_csv(export(holon, run, "all.csv"))
    assert len(rows) == sum(len(run.agents(step)["id"]) for step in STEPS)
    for step in STEPS[1:]:
        agents = run.agents(step)
        here = sorted((row for row in rows if row["step"] == str(step)), key=lambda row: int(row["id"]))
        assert [int(row["id"]) for row in here] == agents["id"].tolist()
        assert [row["type"] for row in here] == [("ant", "bee")[code] for code in agents["type"]]
        assert [[float(row["x"]), float(row["y"])] for row in here] == agents["position"].tolist()
        assert [float(row["force"]) for row in here] == agents["force"].tolist()


def test_choice_of_frames_steps_and_types(holon, run):
    flags = ["--format=csv", "--frames", "--from=4", "--until=16", "--every=8", "--types=bee"]
    rows = read_csv(export(holon, run, "some.txt", *flags))
    assert list(rows[0]) == ["step", "time", "id", "type", "x", "y"]
    assert [(row["step"], row["type"]) for row in rows] == [("8", "bee")] * 4 + [("16", "bee")] * 8


@pytest.mark.parametrize("in_windows", [False, True])
def test_h5md_keeps_each_agent_in_one_slot(holon, run, monkeypatch, in_windows):
    if in_windows:
        monkeypatch.setattr("holon._export.slots.WINDOW_ROWS", 7)
        write_h5md(holon.folder / "run.h5md", Run(run.folder).snapshots, None)
    else:
        export(holon, run, "run.h5md")
    everyone = np.union1d(run.agents(10)["id"], run.agents(20)["id"])
    with h5py.File(holon.folder / "run.h5md") as file:
        group = file["particles/trajectory"]
        assert group["position/step"][()].tolist() == STEPS and "force" not in group
        for frame, step in enumerate(STEPS):
            agents = run.agents(step)
            here = np.isin(everyone, agents["id"])
            position = group["position/value"][frame]
            assert np.array_equal(group["id/value"][frame], everyone * here)
            assert np.array_equal(position[here, :2], agents["position"])
            assert np.isnan(position[~here, :2]).all() and not position[here, 2].any()
            assert np.array_equal(group["state.force/value"][frame][here], agents["force"])
            assert np.array_equal(group["species/value"][frame][here], agents["type"])


@pytest.mark.parametrize("flags", [[], ["--pad"]])
def test_dump(holon, run, flags):
    frames = export(holon, run, "run.dump", *flags).read_text().split("ITEM: TIMESTEP\n")[1:]
    everyone = np.union1d(run.agents(10)["id"], run.agents(20)["id"])
    for text, step in zip(frames, STEPS, strict=True):
        lines, agents = text.splitlines(), run.agents(step)
        ids = everyone if flags else agents["id"]
        assert lines[:3] == [str(step), "ITEM: NUMBER OF ATOMS", str(len(ids))]
        assert lines[3:7] == ["ITEM: BOX BOUNDS pp ff ff", "-2.0 10.0", "1.0 9.0", "-0.5 0.5"]
        names = lines[7].removeprefix("ITEM: ATOMS ").split()
        rows = [dict(zip(names, line.split(), strict=True)) for line in lines[8:]]
        rows.sort(key=lambda row: int(row["id"]))
        assert [int(row["id"]) for row in rows] == ids.tolist() and "fx" not in names
        here = [row for row in rows if row["x"] != "nan"]
        assert [[float(row["x"]), float(row["y"])] for row in here] == agents["position"].tolist()
        assert [int(row["type"]) - 1 for row in here] == agents["type"].tolist()


def test_gif_shows_the_agents_arriving(holon, run):
    with Image.open(export(holon, run, "run.gif", "--frames", "--fps", 5)) as movie:
        assert movie.info["duration"] == 200
        pictures = [np.array(frame.convert("RGB"), int) for frame in ImageSequence.Iterator(movie)]
    orange = [(picture[..., 0] > picture[..., 2] + 60).sum() for picture in pictures]
    assert len(orange) == 6 and orange[0] < orange[2] < orange[5]


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        ("out.doc", "out.doc: its ending names no format"),
        ("out.csv --pad", "--pad is only for lammps"),
        ("out.csv --every 0", "--every"),
        ("out.csv --from 21", "has none of the chosen steps"),
        ("out.csv --types wasp", "has no type wasp"),
        ("out.gif --view xz", "has no view xz"),
        ("nowhere/out.csv", "nowhere/out.csv: cannot be written"),
    ],
)
def test_refusals_leave_no_file(holon, run, arguments, complaint):
    assert complaint in only_message(holon.call("export", run.folder, *arguments.split()), 2)
    assert not list(holon.folder.iterdir())


def test_an_earlier_file_survives_a_refusal_and_a_failure(holon, run):
    kept = holon.write("kept.csv", "precious")
    assert "--overwrite" in only_message(holon.call("export", run.folder, kept), 2)
    damaged = shutil.copytree(run.folder, holon.folder / "damaged") / "snapshots/step-0000000020.h5"
    damaged.write_bytes(damaged.read_bytes()[:3000])
    assert str(damaged) in only_message(holon.call("export", damaged.parent.parent, kept, "--overwrite"), 2)
    assert kept.read_text() == "precious"
    assert read_csv(export(holon, run, "kept.csv", "--overwrite"))


def test_a_full_disk_is_an_error_and_no_crash(holon, run):
    isolate = ["unshare", "--mount", *(["--map-root-user"] if os.geteuid() else []), "sh", "-c"]
    mount = "mount -t tmpfs -o size=16k small disk"
    (holon.folder / "disk").mkdir()
    if not shutil.which("unshare") or subprocess.run([*isolate, mount], cwd=holon.folder).returncode:
        pytest.skip("a small disk cannot be mounted here")
    script = f'{mount} && "$@"; status=$?; ls disk; exit $status'
    command = [*isolate, script, "sh", *holon.argv("export", run.folder, "disk/run.h5md")]
    done = subprocess.run(command, cwd=holon.folder, capture_output=True, text=True)
    assert "disk/run.h5md: No space left on device" in only_message(done, 1) and not done.stdout
