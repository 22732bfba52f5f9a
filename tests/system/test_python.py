"""The Python package, against h5py and brute force."""

import json
import os
import shutil
import subprocess
import sys
import tracemalloc

import h5py
import numpy as np
import pytest
from conftest import ROOT, Holon, only_message
from matplotlib.figure import Figure
from scipy.sparse.csgraph import connected_components

import holon as package

pytestmark = pytest.mark.slow

TURNOVER = """
    space: {size: [12, 8], origin: [-2, 1], periodic: [true, false]}
    time: {step: 0.1, steps: 20}
    types:
      ant:
        radius: 0.2
        state: {home: position, x: 7, old: false}
        rules: [{do: random_walk(0.1)}, {when: chance(0.02), do: remove()}]
      bee: {radius: 0.35, rules: [{do: random_walk(0.1)}]}
    start: [{add: {ant: 100, bee: 40}}]
    sources: [{every: 2, add: {ant: 3}}]
    measures: {ants: count(ant), third: count(ant) / 3}
    output:
      snapshot_every: 10
      checkpoint_every: 10
      frames: {every: 4, per_file: 2, columns: [position], compress: true}
      log: true
"""


@pytest.fixture(scope="module")
def clot(tmp_path_factory):
    return Holon(tmp_path_factory.mktemp("clot")).run("coagulation", "--snapshot-every", 500, ranks=2)


@pytest.fixture(scope="module")
def colony(tmp_path_factory):
    return Holon(tmp_path_factory.mktemp("colony")).run(TURNOVER, ranks=2)


@pytest.fixture
def copy(colony, tmp_path):
    return shutil.copytree(colony.folder, tmp_path / "copy")


def write_snapshot(folder, size, meta_agents=None, **agents):
    (folder / "snapshots").mkdir()
    with h5py.File(folder / "snapshots/step-0000000000.h5", "w") as file:
        file.attrs.update(format_version=1, step=0, time=0, size=size, origin=np.zeros(len(size)))
        file.attrs["periodic"] = np.zeros(len(size))
        agents["type"] = np.zeros(len(agents["id"]), np.uint8)
        for group, columns in {"agents": agents, "meta_agents": meta_agents or {}}.items():
            for name, values in columns.items():
                file[f"{group}/{name}"] = values
        file["agents/type"].attrs["names"] = np.array([b"_a$b$"])
    return package.open(folder).snapshot()


def test_series_keeps_every_bit(colony):
    run = package.open(colony.folder)
    assert list(run.series) == list(colony.series)
    for name, values in colony.series.items():
        assert np.array_equal(run.series[name], values)
    assert run.summary == colony.summary
    assert list(run.timing["step"]) == list(range(21))


def test_snapshots_by_step_and_time(colony):
    run = package.open(colony.folder)
    assert [s.step for s in run.snapshots] == [0, 10, 20]
    assert [s.step for s in run.frames] == [0, 4, 8, 12, 16, 20]
    assert [run.snapshot().step, run.snapshot(0).step, run.snapshot(8).step] == [20, 0, 8]
    assert [run.snapshot(time=t).step for t in (-1, 0, 0.95, 1.15, 99)] == [0, 0, 10, 12, 20]
    assert "radius" in run.snapshot(20).agents
    with pytest.raises(package.Error, match="step 7; the nearest is 8"):
        run.snapshot(7)
    with pytest.raises(package.Error, match=r"frames/step-\d+.h5: has no column velocity"):
        run.snapshot(8).mean("velocity")


def test_columns_chunks_and_data_frames_agree_with_h5py(colony):
    agents, truth = package.open(colony.folder).snapshot().agents, colony.agents()
    assert sorted(agents.columns) == sorted(truth)
    order = np.argsort(agents["id"])
    chunks = list(agents.chunks(rows=17))
    assert len(chunks) > 5
    for name, values in truth.items():
        assert np.array_equal(agents[name][order], values)
        assert np.array_equal(np.concatenate([chunk[name] for chunk in chunks])[order], values)
    ants = agents.to_pandas(types=["ant"]).sort_values("id")
    is_ant = truth["type"] == 0
    assert set(ants["type"]) == {"ant"} and set(ants["x"]) == {7}
    assert np.array_equal(ants[["position.x", "y"]], truth["position"][is_ant])
    assert np.array_equal(ants[["home_x", "home_y"]], truth["home"][is_ant])
    with pytest.raises(package.Error, match="no type wasp; choose from ant, bee"):
        agents.to_pandas(types=["wasp"])


def test_log_accounts_for_the_population(colony):
    run = package.open(colony.folder)
    born, gone = set(run.births["id"]), set(run.removals.to_pandas()["id"])
    assert len(born) == len(run.births) == 30 and len(gone) > 10
    assert (set(colony.agents(0)["id"]) | born) - gone == set(colony.agents()["id"])


def test_trajectory(colony):
    middle = colony.agents(10)
    earlier = package.open(colony.folder).snapshot(8).agents["id"]
    id = int(max(set(middle["id"]) & set(colony.agents()["id"]) - set(earlier)))
    path = package.open(colony.folder).trajectory(id).set_index("step")
    assert list(path.index) == [10, 12, 16, 20]
    assert path["y"][10] == middle["position"][middle["id"] == id][0, 1]
    assert set(path["id"]) == {id}
    with pytest.raises(package.Error, match="no agent 99999"):
        package.open(colony.folder).trajectory(99999)


def test_hierarchy_against_walking_up(clot):
    snapshot = package.open(clot.folder).snapshot()
    tree, agents, metas = snapshot.hierarchy(), clot.agents(), clot.meta_agents()
    above = dict(zip(metas["id"].tolist(), metas["parent"].tolist(), strict=True))

    def line(id):
        return [id, *line(above[id])] if id else []

    lines = [line(parent) for parent in agents["parent"].tolist()]
    assert max(map(len, lines)) > 4
    assert tree.top(agents["parent"]).tolist() == [ids[-1] if ids else 0 for ids in lines]
    assert tree.table["depth"].tolist() == [len(line(id)) - 1 for id in above]
    assert len(tree.roots) == clot.summary["top_meta_agents"]
    for id in above:
        assert set(tree.children(id)) == {child for child in above if above[child] == id}
        assert tree.members(id).tolist() == agents["id"][[id in ids for ids in lines]].tolist()
    assert package.open(clot.folder).snapshot(0).hierarchy().roots == []


def test_large_ids_stay_distinct(tmp_path):
    big = np.uint64(2**53) + np.arange(4, dtype=np.uint64)
    metas = {"id": big[:2], "parent": np.array([0, big[0]], np.uint64), "size": [2, 1]}
    snapshot = write_snapshot(tmp_path, [1, 1], metas, id=big[2:], parent=big[:2])
    tree = snapshot.hierarchy()
    assert (tree.roots, tree.children(2**53), tree.children(2**53 + 1)) == ([2**53], [2**53 + 1], [])
    assert tree.members(2**53 + 1).tolist() == [2**53 + 3]
    assert package.open(tmp_path).trajectory(2**53 + 3)["parent"].tolist() == [2**53 + 1]


def test_grids_against_histograms(clot):
    snapshot, agents = package.open(clot.folder).snapshot(), clot.agents()
    cells = {"bins": (5, 4, 3), "range": [(0, 17), (-9.5, 6.5), (-6.5, 6.5)]}
    counts, edges = np.histogramdd(agents["position"], **cells)
    density = snapshot.density(cells["bins"])
    assert np.allclose(density.values * 17 * 16 * 13 / 60, counts)
    assert all(map(np.allclose, density.edges, edges))
    platelets = snapshot.density(2, types=["platelet"]).values.mean() * 17 * 16 * 13
    assert platelets == pytest.approx((agents["type"] == 0).sum())
    flow = snapshot.mean("velocity", cells["bins"]).values
    assert np.isnan(flow[counts == 0]).all() and (counts == 0).any() and np.nanmin(flow) < -1
    for axis in range(3):
        sums, _ = np.histogramdd(agents["position"], weights=agents["velocity"][:, axis], **cells)
        assert np.allclose(flow[..., axis][counts > 0], sums[counts > 0] / counts[counts > 0])


@pytest.mark.parametrize("slab", [10**6, 70, 30, 3])
def test_cluster_sizes_against_all_pairs(colony, monkeypatch, slab):
    monkeypatch.setattr("holon._clusters.SLAB_AGENTS", slab)
    agents = colony.agents()
    apart = np.abs(agents["position"][:, None] - agents["position"])
    reach = agents["radius"][:, None] + agents["radius"] + 0.2

    def sizes():
        labels = connected_components(np.linalg.norm(apart, axis=2) <= reach)[1]
        return sorted(np.bincount(labels), reverse=True)

    unwrapped = sizes()
    apart[..., 0] = np.minimum(apart[..., 0], 12 - apart[..., 0])
    assert sizes() != unwrapped
    assert package.open(colony.folder).snapshot().cluster_sizes(0.2).tolist() == sizes()


def test_density_takes_less_memory_than_the_positions(tmp_path):
    position = np.random.default_rng(1).random((5_000_000, 3))
    snapshot = write_snapshot(tmp_path, [1, 1, 1], id=np.arange(len(position)), position=position)
    tracemalloc.start()
    try:
        assert snapshot.density(bins=64).values.mean() == pytest.approx(len(position))
        assert tracemalloc.get_traced_memory()[1] < position.nbytes / 3
    finally:
        tracemalloc.stop()


def test_picture_shows_the_nearer_sphere_in_its_place(tmp_path):
    position = [[2.0, 3.0, 1.0], [2.0, 3.0, 4.0], [8.0, 1.0, 1.0]]
    snapshot = write_snapshot(
        tmp_path, [10, 5, 5], id=[1, 2, 3], position=position, radius=[1, 0.5, 0.5], lit=np.uint8([0, 1, 0])
    )
    image = snapshot.plot("lit", ax=Figure().add_subplot()).images[0].get_array().astype(int)
    is_red = image[..., 0] > image[..., 2] + 40
    assert np.allclose(np.argwhere(is_red).mean(axis=0), [300, 200], atol=1)
    assert is_red.sum() == pytest.approx(np.pi * 50**2, rel=0.02)
    assert (image[..., 3] > 0).sum() == pytest.approx(np.pi * (100**2 + 50**2), rel=0.02)
    [label] = snapshot.plot(ax=Figure().add_subplot()).get_legend().get_texts()
    assert (label.get_text(), label.get_parse_math()) == ("_a$b$", False)


def test_follows_a_run_that_is_still_going(colony, copy):
    text = (copy / "series.csv").read_text()
    (copy / "summary.json").unlink()
    (copy / "snapshots/step-0000000030.h5.part").write_bytes(b"\x89HDF")
    run = package.open(copy)
    assert run.summary is None and run.snapshot().step == 20
    for length, rows in ((0, 0), (7, 0), (text.index("\n") + 3, 0), (len(text) - 1, 20), (len(text), 21)):
        (copy / "series.csv").write_text(text[:length])
        assert list(run.series["step"]) == list(range(rows))


def foreign_hdf5(path):
    with h5py.File(path, "w") as file:
        file["data"] = [1]


def later_format(path):
    with h5py.File(path, "r+") as file:
        file.attrs["format_version"] = 2


def cut(path):
    os.truncate(path, path.stat().st_size // 2)


LAST = "snapshots/step-0000000020.h5"


@pytest.mark.parametrize(
    ("name", "spoil"),
    [
        (LAST, cut),
        (LAST, foreign_hdf5),
        (LAST, later_format),
        (LAST, lambda path: path.write_text("a letter")),
        ("frames/step-0000000004.h5", cut),
        ("summary.json", cut),
        ("summary.json", lambda path: path.write_text("[1]")),
        ("provenance.json", os.remove),
        ("series.csv", os.remove),
        ("series.csv", lambda path: path.write_text("name,age\nAda,36\n")),
        ("series.csv", lambda path: path.write_text(path.read_text() + "21,2.1,5,0,0\n")),
    ],
)
def test_a_bad_file_is_named(copy, name, spoil):
    spoil(copy / name)
    run = package.open(copy)
    with pytest.raises(package.Error) as caught:
        _ = run.series, run.summary, run.provenance, run.frames, run.snapshot().density()
    assert str(caught.value).startswith(f"{copy / name}: ") and "\n" not in str(caught.value)


def test_comparison(holon):
    done = holon.call("compare", holon.model("coagulation"), "--seeds", 2, "--steps", 800, "--out", "both")
    assert done.returncode == 0, done.stderr
    comparison = package.open(holon.folder / "both")
    last = comparison.series.query("step == 800").groupby("abstraction")
    summary = json.loads((holon.folder / "both/compare.json").read_text())
    assert summary["subsumed"]["on"] > 0
    assert last["subsumed"].mean().to_dict() == {"off": 0, "on": summary["subsumed"]["on"]}
    assert list(comparison.runs) == [(1, "off"), (1, "on"), (2, "off"), (2, "on")]


def test_installs_and_reads_outside_the_checkout(colony, tmp_path):
    source = shutil.copytree(ROOT / "io/python", tmp_path / "source")
    install = [
        "pip",
        "install",
        "--no-index",
        "--no-build-isolation",
        "--no-deps",
        "--target",
        "site",
        source,
    ]
    subprocess.run([sys.executable, "-m", *install], cwd=tmp_path, check=True)
    shutil.rmtree(source)
    assert (tmp_path / "site/holon/py.typed").exists()
    assert (tmp_path / f"site/holon-{colony.summary['version']}.dist-info").exists()
    subprocess.run(
        [sys.executable, "-m", "holon", "report", colony.folder, "--out", "page.html"],
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": "site"},
        check=True,
    )
    assert colony.checksum in (tmp_path / "page.html").read_text()


def test_a_python_without_the_libraries_says_what_to_install(colony):
    command = [sys.executable, "-S", "-m", "holon", "report", colony.folder]
    done = subprocess.run(command, cwd=ROOT / "io/python", capture_output=True, text=True)
    assert "pip install h5py" in only_message(done, 1) and "Traceback" not in done.stderr
