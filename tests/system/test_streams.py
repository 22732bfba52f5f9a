"""Choosing what is written: filters, frames, the log and the index; and starting from a snapshot."""

import shutil
import xml.etree.ElementTree as ET

import h5py
import numpy as np
import pytest
from conftest import assert_same_course, contents
from pytest import approx

POND = """
name: "<pond & co>"
parameters: {agents: 300}
space: {size: [30, 20], periodic: [true, false]}
time: {step: 0.5, steps: 40}
regions: {west: {box: {from: [0, 0], to: [10, 20]}}}
types:
  alga:
    radius: 0.3
    cohesion: 0.05
    state: {age: 0, heading: random_direction(), old: false}
    rules:
      - do: [age += 1, old = age > 10, move(0.02 * heading)]
      - {when: chance(0.01), do: "spawn(spore, age = -id)"}
      - {when: chance(0.005), do: remove()}
  spore: {radius: 0.1, state: {age: 0}, rules: [{when: chance(0.1), do: remove()}]}
start: [{add: {alga: agents}}]
sources: [{every: 4, add: {spore: 2}}]
observers: {adhesion: {schedule: fixed, wait: 5, threshold: 3, learn_every: 5, validate_every: 12}}
"""


def table(group):
    order = np.lexsort([group["id"][()], *([group["step"][()]] if "step" in group else [])])
    return {name: dataset[()][order] for name, dataset in group.items()}


def frames_of(run):
    frames = {}
    for path in sorted((run.folder / "frames").iterdir()):
        with h5py.File(path) as file:
            for frame in file.values():
                assert frame.attrs["step"] not in frames and frame.attrs["time"] == frame.attrs["step"] / 2
                frames[int(frame.attrs["step"])] = table(frame["agents"])
    return frames


def log_of(run, event):
    parts = []
    for path in sorted((run.folder / "log").iterdir()):
        with h5py.File(path) as file:
            parts.append(table(file[event]))
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}


def indexed(run, name):
    """The times in an index, after checking that each of its datasets is as it says."""
    grids = ET.parse(run.folder / name).findall("Domain/Grid/Grid")
    for item in (item for grid in grids for item in grid.iter("DataItem")):
        path, dataset = item.text.split(":")
        with h5py.File(run.folder / path) as file:
            assert " ".join(map(str, file[dataset].shape)) == item.get("Dimensions")
            assert file[dataset].dtype.itemsize == int(item.get("Precision"))
    return [float(grid.find("Time").get("Value")) for grid in grids]


@pytest.mark.parametrize("ranks", [1, 3])
def test_frames_are_the_chosen_part_of_the_snapshots(holon, ranks):
    chosen = "columns: [position, old, parent], types: [alga], in: west, compress: true"
    run = holon.run(
        POND + f"output: {{snapshot_every: 4, frames: {{every: 4, per_file: 5, {chosen}}}}}", ranks=ranks
    )
    assert [int(path.stem[5:]) for path in sorted((run.folder / "frames").iterdir())] == [16, 36, 40]
    frames = frames_of(run)
    assert list(frames) == list(range(0, 41, 4)) and np.any(frames[40]["parent"])
    for step, frame in frames.items():
        whole = run.agents(step)
        kept = (whole["type"] == 0) & (whole["position"][:, 0] < 10)
        np.testing.assert_equal(
            frame, {name: whole[name][kept] for name in ("id", "type", "position", "old", "parent")}
        )
    assert indexed(run, "frames.xmf") == indexed(run, "snapshots.xmf") == list(range(0, 21, 2))
    assert run.checksum == holon.run(POND).checksum


@pytest.mark.slow
def test_a_large_compressed_snapshot_holds_the_same_in_less_room(holon):
    model = "space: {size: 99}\ntime: {steps: 0}\ntypes: {a: {state: {k: 1}}}\nstart: [{add: {a: 250001}}]\n"
    plain, packed = holon.run(model), holon.run(model + "output: {snapshots: {compress: true}}", ranks=3)
    np.testing.assert_equal(packed.agents(), plain.agents())
    assert packed.snapshots[0].stat().st_size < 0.5 * plain.snapshots[0].stat().st_size
    with h5py.File(packed.snapshots[0]) as file:
        assert file["agents"].attrs["rank_rows"] == approx([250001 / 3] * 3, rel=0.05)


def test_frames_without_agents_are_kept_but_not_indexed(holon):
    run = holon.run(
        POND + "output: {frames: {every: 2, types: [spore], compress: true}}", "--steps", 4, agents=0, ranks=2
    )
    assert [len(frame["id"]) for frame in frames_of(run).values()] == [0, 0, 2]
    assert indexed(run, "frames.xmf") == [2]


@pytest.mark.parametrize("ranks", [1, 3])
def test_the_log_accounts_for_every_change_between_snapshots(holon, ranks):
    run = holon.run(POND + "output: {log: true, snapshot_every: 1, checkpoint_every: 15}", ranks=ranks)
    births, removals = log_of(run, "births"), log_of(run, "removals")
    assert len(births["id"]) > 100 and set(removals["type"]) == {0, 1}
    assert list(births["time"]) == list(births["step"] / 2)
    for step in range(1, 41):
        before, after = run.agents(step - 1), run.agents(step)
        new, gone = ~np.isin(after["id"], before["id"]), ~np.isin(before["id"], after["id"])
        for name in "id", "type", "position", "age", "radius":
            np.testing.assert_equal(births[name][births["step"] == step], after[name][new])
        removed = removals["step"] == step
        assert list(removals["id"][removed]) == list(before["id"][gone])
        assert list(removals["radius"][removed]) == list(before["radius"][gone])
        assert list(removals["age"][removed]) == list(before["age"][gone] + (before["type"][gone] == 0))


def test_frames_log_and_index_are_whole_after_restarts_and_a_fall_back(holon):
    streams = "log: {columns: age}, frames: {every: 3, per_file: 4}"
    model = POND + f"output: {{{streams}, checkpoint_every: 12, series_every: 5}}"
    unbroken, out = holon.run(model), holon.folder / "pieces"
    for steps, ranks in (9, 3), (29, 1):
        holon.run(model, "--resume", "--steps", steps, ranks=ranks, out=out)
    (out / "checkpoints/step-0000000029.h5").write_text("damaged")
    resumed = holon.run(model, "--resume", *unbroken.as_far, ranks=2, out=out)
    np.testing.assert_equal(frames_of(resumed), frames_of(unbroken))
    for event in "births", "removals":
        np.testing.assert_equal(log_of(resumed, event), log_of(unbroken, event))
    assert indexed(resumed, "frames.xmf") == indexed(unbroken, "frames.xmf") == list(np.arange(0, 20, 1.5))
    assert list(np.loadtxt(out / "timing.csv", delimiter=",", skiprows=1)[:, 0]) == list(
        resumed.series["step"]
    )


def test_a_run_that_fails_keeps_its_frames(holon):
    model = POND + "events: [{at: 7, do: age = 0 / (age - age)}]\noutput: {frames: {every: 2}}"
    holon.refusal(model, out=holon.folder / "out", ranks=2)
    with h5py.File(holon.folder / "out/frames/step-0000000006.h5") as file:
        assert len(file) == 4


def test_the_phases_add_up_to_the_time_in_steps(holon):
    run = holon.run("coagulation", "--steps", 600)
    seconds = run.summary["seconds"]
    assert [name for name, value in seconds.items() if value <= 0] == ["fields"]
    stepping = sum(seconds.values()) - sum(
        seconds[name] for name in ("set_up", "measures", "output", "checkpoints")
    )
    assert stepping == approx(run.summary["step_seconds"])
    assert np.loadtxt(run.folder / "timing.csv", delimiter=",", skiprows=1)[:, 1].sum() == approx(
        stepping, rel=1e-3
    )


@pytest.mark.parametrize(
    "output, words",
    [
        ("{snapshots: {columns: [positon]}}", "there is no column 'positon'; did you mean 'position'?"),
        ("{frames: {per_file: 3}}", "every"),
        ("{log: {types: [algae]}}", "unknown type 'algae'"),
        ("{frames: {every: 1, in: east}}", "unknown region 'east'"),
    ],
)
def test_a_mistake_in_the_output_is_named(holon, output, words):
    message = holon.refusal(POND + f"output: {output}")
    assert words in message and ".yaml:19:" in message


def restarted(snapshot, more=""):
    return POND.replace("{add: {alga: agents}}", f"{{snapshot: {snapshot}}}{more}")


def test_a_snapshot_starts_another_run_with_its_agents_as_they_were(holon):
    first = holon.run(POND, ranks=3)
    second = holon.run(restarted(first.snapshots[0]), "--steps", 0, ranks=2)
    np.testing.assert_equal(second.agents(), first.agents() | {"parent": 0 * first.agents()["parent"]})
    # Neither the order of the file's rows nor the ranks that read them matter.
    other = holon.run(POND)
    assert (
        holon.run(restarted(first.snapshots[0])).checksum
        == holon.run(restarted(other.snapshots[0]), ranks=4).checksum
    )


def test_agents_born_after_a_snapshot_get_new_ids(holon):
    model = """
space: {size: 9}
time: {steps: 5}
types: {a: {}}
sources: [{add: {a: 2}, set: {position: [1, 1, 1]}}]
"""
    first = holon.run(model + "start: [{add: {a: 3}}]")
    ids = holon.run(
        model + f"start: [{{snapshot: {first.snapshots[0]}}}, {{add: {{a: 1}}}}]", ranks=3
    ).agents()["id"]
    assert len(set(ids)) == len(ids) == 13 + 1 + 10 and list(ids[:4]) == [1, 2, 3, 4]


def test_types_and_variables_are_matched_by_name(holon):
    first = holon.run(POND + "output: {snapshots: {columns: [position, age]}}")
    second = holon.run(f"""
space: {{size: [30, 20]}}
time: {{steps: 0}}
types: {{newt: {{}}, spore: {{radius: 2}}, alga: {{state: {{fed: 7, age: 0}}}}}}
start: [{{snapshot: {first.snapshots[0]}, set: {{mass: 1 + age * age}}}}]
""").agents()
    was_alga = first.agents()["type"] == 0
    assert list(second["type"]) == list(1 + was_alga) and list(second["radius"]) == list(2 * ~was_alga)
    assert list(second["age"]) == list(first.agents()["age"] * was_alga) and list(second["fed"]) == list(
        7 * was_alga
    )
    assert list(second["mass"]) == list(1 + second["age"] ** 2)


@pytest.mark.parametrize("ranks", [1, 3])
def test_a_file_that_will_not_do_as_a_start_is_named(holon, ranks):
    run = holon.run(POND)
    good, cut, foreign = run.snapshots[0], holon.folder / "cut.h5", holon.folder / "foreign.h5"
    cut.write_bytes(good.read_bytes()[:-2000])
    with h5py.File(foreign, "w") as file:
        file["agents"] = [1, 2]
    twin = shutil.copy(good, holon.folder / "twin.h5")
    cases = [
        (restarted(cut), cut, "not a whole holon snapshot"),
        (restarted(foreign), foreign, "not a whole holon snapshot"),
        (restarted(run.folder / "series.csv"), "series.csv", "not a whole holon snapshot"),
        (restarted(next((run.folder / "checkpoints").iterdir())), "checkpoints", "this is a checkpoint"),
        (restarted(good).replace("spore", "seed"), good, "agents of type 'spore'"),
        (restarted(good).replace("[30, 20], p", "[30, 10], p"), good, "lies outside the space"),
        (
            restarted(good).replace("random_direction()", "0").replace(", move(0.02 * heading)", ""),
            good,
            "2 numbers",
        ),
        (restarted(good, f", {{snapshot: {twin}}}"), twin, "is also that of an agent in"),
    ]
    for model, path, words in cases:
        message = holon.refusal(model, ranks=ranks)
        assert str(path) in message and words in message


def test_a_comparison_can_add_runs_without_validation(holon):
    done = holon.call("compare", holon.model(POND), "--seeds", 2, "--unvalidated", "--out", "both")
    assert done.returncode == 0, done.stderr
    blind = holon.run(POND.replace("wait: 5", "validate: false, wait: 5"), "--seed", 2)
    assert (holon.folder / "both/seed-2/unvalidated/series.csv").read_text() == (
        blind.folder / "series.csv"
    ).read_text()
    assert (holon.folder / "both/seed-2/on/series.csv").read_text() != (
        blind.folder / "series.csv"
    ).read_text()


def test_a_run_without_a_checkpoint_is_extended_around_what_it_has(holon):
    model = POND + "output: {log: {columns: age}, frames: {every: 3, per_file: 4}, series_every: 5}"
    unbroken = holon.run(model, "--snapshot-every", 4)
    first = holon.run(model, "--steps", 23, "--snapshot-every", 10, "--checkpoint-every", 0, ranks=3)
    before = {name: data for name, data in contents(first.folder).items() if name.endswith(".h5")}
    resumed = holon.run(model, "--resume", "--steps", 40, "--snapshot-every", 4, out=first.folder, ranks=2)
    assert_same_course(resumed, unbroken)
    assert before.items() <= contents(first.folder).items()
    np.testing.assert_equal(frames_of(resumed), frames_of(unbroken))
    for event in "births", "removals":
        np.testing.assert_equal(log_of(resumed, event), log_of(unbroken, event))
    assert indexed(resumed, "snapshots.xmf") == [step / 2 for step in sorted({10, 23, *range(0, 41, 4)})]
