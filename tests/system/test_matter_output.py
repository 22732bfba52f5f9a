"""Substances, bonds and lineage in a run's files, and as Python and the viewer read them."""

import re

import h5py
import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from test_viewer import serve  # noqa: F401

import holon as package

# On three ranks, the coarse grid leaves some without a cell.
TANK = """
parameters: {size: [12, 9, 7], origin: [-2, 1, 3], source: [7.25, 3.25, 8.25], spacing: 0.5}
space: {size: size, origin: origin}
time: {step: 0.1, steps: 4}
walls: [{outside: {box: {from: origin, to: origin + size / 4}}}]
substances:
  dye: {diffusion: 1, decay: 0.25, spacing: spacing}
  salt: {diffusion: 2, spacing: 3, start: 1, boundary: {x_max: 2}, through_walls: true}
types: {cell: {rules: [do: "secrete(dye, 1)"]}}
start: [{add: {cell: 1}, set: {position: source}}]
output: {snapshot_every: 2, frames: {every: 1, substances: true, compress: true}}
"""
FLAT = {"size": [12, 9], "origin": [-2, 1], "source": [7.25, 3.25]}
COLONY = """
space: {size: [30, 30]}
time: {steps: 40}
lineage: true
types:
  cell: {rules: [{when: chance(0.1), do: divide()}, {when: chance(0.04), do: remove()}]}
start: [{add: {cell: 12}}]
sources: [{every: 15, add: {cell: 1}}]
output: {snapshot_every: 10}
"""
CHAIN = """
space: {size: [60, 4]}
time: {step: 0.01, steps: 8}
bonds: {link: {stiffness: 1, strength: 1}, spare: {stiffness: 1, strength: 1}}
regions: {left: {box: {from: [0, 0], to: [20, 4]}}}
types: {bead: {radius: 0.5, rules: [do: "for bead within 1.1 do bond(link, other)"]}}
start: [{lattice: 1, in: {box: {from: [0, 1], to: [60, 2]}}}]
output: {frames: {every: 8, in: left, bonds: true, compress: true}}
"""


def same(a, b):
    return np.array_equal(a, b, equal_nan=True)


@pytest.mark.parametrize("shape", [FLAT, {}], ids=["flat", "solid"])
def test_a_substance_is_written_alike_on_any_ranks(holon, shape):
    one, three = (package.Run(holon.run(TANK, ranks=ranks, **shape).folder) for ranks in (1, 3))
    last, axes = three.snapshot(), 2 if shape else 3
    assert last.substances == ["dye", "salt"]
    for name in last.substances:
        states = (last, three.frames[-1])
        assert all(
            same(state.substance(name).values, one.snapshot().substance(name).values) for state in states
        )
    dye = last.substance("dye")
    peak = np.unravel_index(np.nanargmax(dye.values), dye.values.shape)
    assert [along[i] for along, i in zip(dye.centres, peak, strict=True)] == [7.25, 3.25, 8.25][:axes]
    assert np.isnan(dye.values.flat[0]) and np.isfinite(last.substance("salt").values).all()
    with h5py.File(last.path) as file:
        dataset = file["substances/dye"]
        assert dataset.shape == (14, 18, 24)[-axes:]
        assert dataset.attrs["origin"].tolist() == [-2, 1, 3][:axes]
        assert dataset.attrs["spacing"].tolist() == [0.5] * axes
    for kind, times in (("snapshots", 3), ("frames", 5)):
        assert (three.path / f"{kind}.substance.salt.xmf").read_text().count("/substances/salt<") == times
    with pytest.raises(package.Error, match="no substance dy; choose from dye, salt"):
        last.substance("dy")


def test_a_picture_shows_the_plane_that_is_asked_for(holon):
    last = package.Run(holon.run(TANK).folder).snapshot()
    values = last.substance("dye").values

    def drawn(**options):
        return last.plot_substance("dye", ax=Figure().add_subplot(), **options).images[0].get_array().data

    assert same(drawn(), values[:, :, 7].T)
    assert same(drawn(view="zx", at=3.25), values[:, 4, :])
    with pytest.raises(package.Error, match="no plane at z = 11; choose from 3 to 10"):
        drawn(at=11)


def test_an_overwritten_run_leaves_no_index_of_a_substance(holon):
    folder = holon.run(TANK, **FLAT).folder
    holon.run(COLONY, "--overwrite", "--steps", 1, out=folder)
    assert [path.name for path in folder.glob("*.xmf")] == ["snapshots.xmf"]


def layer(viewer, **request):
    status, body = viewer.post(ask="slice", substance="dye", **request)
    assert status == 200, body
    heading, values = np.split(np.frombuffer(body), [10])
    return heading[:3].tolist(), heading[3:6].tolist(), values.reshape(heading[8:5:-1].astype(int)).T


def test_the_viewer_slices_the_present_as_it_does_a_snapshot(holon, serve):  # noqa: F811
    viewer = serve("run", holon.model(TANK), "--out", "tank", "--live", "--paused", ranks=3)
    viewer.go_to(2)
    assert viewer.ask(ask="moment")["substances"] == ["dye", "salt"]
    values = package.Run(holon.folder / "tank").snapshot(2).substance("dye").values
    for when in ({}, {"step": 2}):
        low, pitch, cells = layer(viewer, axis=1, low=[1.2, 1.1, 0.6], high=[99, 9, 5.9], **when)
        assert (low, pitch) == ([1, 1, 0.5], [0.5] * 3) and same(cells, values[2:, 2:3, 1:12])
        assert same(layer(viewer, axis=0, low=[9.3, -5, -5], **when)[2], values[18:19])
        assert same(layer(viewer, axis="up", low=[1e300, None], high=7, **when)[2], values[-1:, :, :1])
        assert "no such substance" in viewer.refusal(ask="slice", substance="ink", **when)
    viewer.finish()


def test_the_viewer_thins_a_large_grid_until_it_looks_closer(holon, serve):  # noqa: F811
    strip = ["--set", "size=[600, 9]", "--set", "origin=[-2, 1]", "--set", "source=[297.25, 3.25]"]
    viewer = serve("run", holon.model(TANK), *strip, "--out", "strip", "--live", "--paused", ranks=2)
    viewer.go_to(2)
    values = package.Run(holon.folder / "strip").snapshot(2).substance("dye").values[..., None]
    for when in ({}, {"step": 2}):
        _, pitch, cells = layer(viewer, **when)
        assert pitch[:2] == [2, 0.5] and same(cells, values[::4])
        assert same(layer(viewer, low=[200.7, 0], high=[500, 9], **when)[2], values[400:1001:2])
        assert same(layer(viewer, low=[290, 0], high=[310, 9], **when)[2], values[580:621])
    viewer.finish()


def test_check_explains_substances_and_counts_their_cells(holon):
    done = holon.call("check", holon.model(TANK), "--set", "spacing=0.05")
    for line in (
        "dye: diffusion 1, decay 0.25; it spreads about 2 before it decays",
        "240 by 180 by 140 cells of size [0.05, 0.05, 0.05]; walls stop it",
        "boundary: x_min closed, x_max 2, y_min closed",
        "Disk: substances take 48 MB each time they are written",
    ):
        assert line in done.stdout
    assert 1 < float(re.search(r"Memory: about ([\d.]+) GB", done.stdout)[1]) < 1.5


def pairs(state, kind="link"):
    return sorted(state.bonds[kind].to_pandas().itertuples(index=False, name=None))


def test_each_bond_is_written_once(holon):
    one, three = (package.Run(holon.run(CHAIN, ranks=ranks).folder) for ranks in (1, 3))
    last = three.snapshot()
    links, agents = pairs(last), last.agents.to_pandas().set_index("id")
    assert links == pairs(one.snapshot()) and len(set(links)) == len(links) > 20
    assert all(a < b and abs(agents["x"][a] - agents["x"][b]) < 1.1 for a, b in links)
    ends = pd.Series(np.ravel(links)).value_counts().reindex(agents.index, fill_value=0)
    assert ends.tolist() == agents["link.count"].tolist()
    assert pairs(last, "spare") == pairs(three.frames[0]) == []
    assert pairs(three.frames[-1]) == [(a, b) for a, b in links if agents["x"][a] < 20]
    assert "link: stiffness 1, at most 6 to an agent" in holon.call("check", holon.model(CHAIN)).stdout


def test_agents_from_a_snapshot_are_founders_without_bonds(holon):
    model = COLONY + "bonds: {link: {stiffness: 0.1, strength: 1}}\n"
    model = model.replace("rules: [", 'rules: [{do: "for cell within 2 do bond(link, other)"}, ')
    before = package.Run(holon.run(model).folder).snapshot()
    assert before.agents["link.count"].any()
    model = model.replace("[{add: {cell: 12}}]", f"[snapshot: {before.path}]")
    run = package.Run(holon.run(model, "--steps", 5).folder)
    assert run.lineage().roots.tolist() == sorted(before.agents["id"])
    assert not run.snapshot(0).agents["link.count"].any()


def test_the_lineage_of_a_run_agrees_with_every_snapshot(holon):
    run = package.Run(holon.run(COLONY, ranks=2).folder)
    tree = run.lineage()
    assert len(tree.roots) == 14 and len(tree) == 12 + len(run.births) > 100
    for state in run.snapshots:
        assert tree.alive(state.step).tolist() == sorted(state.agents["id"])
        assert tree.clone_sizes(state.step).sum() == len(state.agents)
    # An agent's generation is the number of divisions that lead to it, and so of the brackets around it.
    depths, depth = {}, 0
    for token in re.findall(r"[()]|\d+", re.sub(r":\d+", "", tree.newick())):
        depth += {"(": 1, ")": -1}.get(token, 0)
        depths[token] = depth
    last = run.snapshot().agents
    assert [depths[str(id)] for id in last["id"]] == last["lineage.generation"].tolist()


@pytest.mark.slow
def test_the_report_shows_substances_and_clones(holon):
    model = COLONY + "substances: {dye: {diffusion: 1, spacing: 2, boundary: 1}}"
    folder = holon.run(model, "--steps", 10).folder
    done = holon.call("report", folder)
    assert done.returncode == 0, done.stderr
    page = (folder / "report.html").read_text()
    assert "the concentration of dye" in page and "in the clones of 12 founders" in page


def write_agents(file, group, **columns):
    for name, values in columns.items():
        kind = {"id": "u8", "step": "u4"}.get(name, "f8")
        file[f"{group}/{'lineage.' * (kind == 'f8')}{name}"] = np.array(values, kind)
    file[f"{group}/type"] = np.zeros(len(columns["id"]), "u1")
    file[f"{group}/type"].attrs["names"] = np.array([b"cell"])


def recorded_family(folder, ids, mothers, born, died, last_step):
    """The files that a run with this history would leave. A `died` of 0 is for the living."""
    everyone = pd.DataFrame({"id": ids, "mother": mothers, "born": born})
    died = np.array(died)
    tables = {
        "snapshots": {"agents": everyone[died == 0]},
        "log": {
            "births": everyone.assign(step=born)[everyone["mother"] != 0],
            "removals": everyone.assign(step=died)[died != 0],
        },
    }
    for shelf, groups in tables.items():
        (folder / shelf).mkdir()
        with h5py.File(folder / shelf / f"step-{last_step:010}.h5", "w") as file:
            file.attrs.update(format_version=1, step=last_step, time=0, origin=0, size=1, periodic=0)
            for group, table in groups.items():
                write_agents(file, group, **table)
    return package.Run(folder)


@pytest.fixture
def family(tmp_path):
    """Cell 1 bears 9 and then 4, and dies; 9 bears 5, which dies; 2 dies childless; 3 only lives."""
    ids, mothers = [1, 2, 3, 9, 4, 5], [0, 0, 0, 1, 1, 9]
    return recorded_family(tmp_path, ids, mothers, [0, 0, 0, 2, 5, 4], [7, 3, 0, 0, 0, 6], 10)


def test_a_lineage_is_a_tree(family):
    tree = family.lineage()
    assert (len(tree), tree.roots.tolist(), tree.last_step) == (6, [1, 2, 3], 10)
    assert (tree.children(1).tolist(), tree.children(3).tolist()) == ([9, 4], [])
    assert (tree.descendants(1).tolist(), tree.descendants(9).tolist()) == ([9, 5, 4], [5])
    assert (tree.ancestors(5).tolist(), tree.ancestors(1).tolist()) == ([9, 1], [])
    assert tree.founders([5, 3, 4]).tolist() == [1, 3, 1]
    assert [tree.common_ancestor(ids) for ids in ([5, 4], [5, 9], [4], [5, 3])] == [1, 9, 4, None]
    assert (tree.alive().tolist(), tree.alive(3).tolist()) == ([3, 4, 9], [1, 3, 9])
    assert list(tree.clone_sizes().items()) == [(1, 2), (3, 1), (2, 0)]
    assert tree.clone_sizes(5).to_dict() == {1: 4, 3: 1, 2: 0}
    assert tree.table.loc[5].tolist() == [9, 1, "cell", 4, 6, 0, 0, 0]
    assert tree.table["died"].isna().tolist() == [False, False, True, True, False, True]
    with pytest.raises(package.Error, match="no agent 6 in its lineage"):
        tree.children(6)


def test_newick_forks_at_each_division(family):
    tree = family.lineage()
    assert tree.newick() == "((1:2,4:5):3,(9:6,5:2):2):2;\n2:3;\n3:10;\n"
    assert tree.newick(9) == "(9:6,5:2):2;\n"
    assert tree.newick(extinct=False) == "(4:8,9:8):2;\n3:10;\n"
    assert tree.newick(2, extinct=False) == ""


def test_without_a_log_a_dead_mother_still_joins_her_daughters(family):
    next((family.path / "log").iterdir()).unlink()
    tree = family.lineage()
    assert (tree.children(1).tolist(), tree.alive().tolist()) == ([9, 4], [3, 4, 9])
    assert tree.table["born"].isna().tolist() == [True, False, False, False]


def test_a_lineage_may_be_as_deep_as_it_is_large(tmp_path):
    ids = np.arange(1, 50_001)
    tree = recorded_family(tmp_path, ids, ids - 1, ids - 1, 0 * ids, len(ids)).lineage()
    assert len(tree.ancestors(ids[-1])) == len(tree.descendants(1)) == len(ids) - 1
    assert tree.newick().count("(") == len(ids) - 1


def test_a_lineage_with_a_loop_is_refused(tmp_path):
    with pytest.raises(package.Error, match="its own ancestor"):
        recorded_family(tmp_path, [1, 2, 3], [0, 3, 2], [0, 1, 2], [0, 0, 0], 5).lineage()
