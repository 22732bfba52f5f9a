"""Patches, against brute force, NumPy and plain serial loops."""

import gzip

import h5py
import numpy as np
import pytest
import serial_patches
from conftest import Results, assert_same_course
from scipy import ndimage, stats
from test_viewer import serve  # noqa: F401

import holon as package

VALIDATED = {"HOLON_VALIDATE": "1"}


def grid(run, name, index=-1):
    """Indexed by x first."""
    with h5py.File(run.snapshots[index]) as file:
        return file["patches"][name][()].T


def cells_of(agents):
    return np.floor(agents["position"]).astype(int)


LIFE = """
parameters: {wraps: true}
space: {size: [23, 17], periodic: wraps}
time: {steps: 12}
patches:
  state: {alive: chance(0.4)}
  rules:
    - let: {around: count(patch adjacent where other.alive)}
      do: alive = around == 3 or (alive and around == 2)
measures: {living: count(alive), patches: count(patch), everyone: count()}
output: {snapshot_every: 12}
engine: {rebalance_every: 5, imbalance: 0}
"""


@pytest.mark.parametrize("wraps, ranks", [(True, 3), (False, 1)])
def test_the_game_of_life_is_exact(holon, wraps, ranks):
    run = holon.run(LIFE, wraps=wraps, ranks=ranks, env=VALIDATED)
    alive = grid(run, "alive", 0) == 1
    for step in range(12):
        assert run.series["living"][step] == alive.sum()
        padded = np.pad(alive, 1, "wrap" if wraps else "constant").astype(int)
        around = sum(padded[i : i + 23, j : j + 17] for i in range(3) for j in range(3)) - alive
        alive = (around == 3) | alive & (around == 2)
    assert alive.any() and np.array_equal(grid(run, "alive"), alive)
    assert (run.measures["patches"], run.measures["everyone"], run.summary["agents"]) == (23 * 17, 0, 0)
    assert len(run.agents()["id"]) == 0 and "alive" not in run.agents()


# What each takes in, given the steps from cell to cell.
SHAPES = {
    "here": lambda steps: steps.max(-1) == 0,
    "adjacent": lambda steps: steps.max(-1) == 1,
    "adjacent in a cross": lambda steps: steps.sum(-1) == 1,
    "within 2 patches": lambda steps: steps.max(-1) <= 2,
    "within 3 patches in a diamond": lambda steps: steps.sum(-1) <= 3,
    "within 4 patches in a cross": lambda steps: (steps.sum(-1) <= 4) & ((steps > 0).sum(-1) <= 1),
    "within 50 patches": lambda steps: steps.max(-1) <= 50,
}


@pytest.mark.parametrize(
    "counts, periodic, ranks",
    [([14, 6], [False, True], 2), ([7, 4, 9], [True, True, False], 1)],
    ids=["2-D", "3-D"],
)
def test_neighbourhoods_are_those_of_brute_force(holon, counts, periodic, ranks):
    size, origin = 0.3, -1
    queries = {
        "count(a SET)": "n",
        "sum(other.id over agent SET)": "s",
        "sum(other.v over patch SET where other.vacant)": "p",
    }
    asked = {
        f"{name}{i}": query.replace("SET", shape)
        for query, name in queries.items()
        for i, shape in enumerate(SHAPES)
    }
    asked |= {"under": "here.v", "disc": "sum(other.v over patch within 0.7)"}
    asked["top"] = "best(other.v, -other.distance over patch within 2 patches).distance"
    state = ", ".join(f"{name}: 0" for name in asked)
    rules = [f"{name} = {query}" for name, query in asked.items()]
    model = f"""
        space: {{size: {[size * count for count in counts]}, origin: {origin}, periodic: {periodic}}}
        time: {{steps: 1}}
        patches:
          size: {size}
          state: {{v: floor(uniform(1, 9)), seen: 0}}
          rules: {{do: seen = count(b adjacent)}}
        types: {{a: &kind {{state: {{{state}}}, rules: {{do: {rules}}}}}, b: *kind}}
        start: {{add: {{a: 70, b: 50}}}}
        """
    run = holon.run(model, ranks=ranks, env=VALIDATED)
    agents, values = run.agents(), grid(run, "v").ravel()
    points, patches = (agents["position"] - origin) / size, np.array(list(np.ndindex(*counts)))
    cells = points.astype(int)

    def apart(these, those):
        steps = abs(these[:, None] - those)
        return np.where(periodic, np.minimum(steps, counts - steps), steps)

    vacant = apart(patches, cells).max(-1).min(1) > 0
    for i, takes in enumerate(SHAPES.values()):
        near = takes(apart(cells, cells)) & ~np.eye(len(cells), dtype=bool)
        assert np.array_equal(agents[f"n{i}"], near @ (agents["type"] == 0).astype(int))
        assert np.array_equal(agents[f"s{i}"], near @ agents["id"])
        assert np.array_equal(agents[f"p{i}"], takes(apart(cells, patches)) @ (values * vacant))
    distances = size * np.linalg.norm(apart(points, patches + 0.5), axis=-1)
    assert np.array_equal(agents["under"], SHAPES["here"](apart(cells, patches)) @ values)
    assert np.array_equal(agents["disc"], (distances <= 0.7) @ values)
    in_view = SHAPES["within 2 patches"](apart(cells, patches)) * values
    nearest = np.where(in_view == in_view.max(1, keepdims=True), distances, np.inf).min(1)
    np.testing.assert_allclose(agents["top"], nearest, atol=1e-6)
    seen = SHAPES["adjacent"](apart(patches, cells)) @ (agents["type"] == 1).astype(int)
    assert np.array_equal(grid(run, "seen").ravel(), seen)


def test_a_crowd_on_one_patch_is_counted_and_a_face_belongs_to_the_patch_above_it(holon):
    model = """
        space: {size: [100, 7], periodic: [true, false]}
        time: {steps: 1}
        patches: {state: {column: floor(position.x), line: floor(position.y)}}
        types:
          a: {state: {n: 0, on: [0, 0]}, rules: {do: [n = count(a here), "on = [here.column, here.line]"]}}
        start:
          - {add: {a: 100}, set: {position: "[id - 1, id % 8]"}}
          - {add: {a: 600}, set: {position: [50.5, 0.5]}}
        """
    agents = holon.run(model).agents()
    assert np.array_equal(agents["n"], [0] * 100 + [599] * 600)
    assert np.array_equal(agents["on"][:100], [[i, min((i + 1) % 8, 6)] for i in range(100)])


@pytest.mark.parametrize(
    "pick, goals",
    [
        ("any_one(patch adjacent)", [(1, 0), (1, 1), (1, 2), (0, 0), (0, 2)]),
        ("best(other.position.x over patch within 1 patches)", [(1, 0), (1, 1), (1, 2)]),
        ("any_one(post within 2 patches)", [(2, 0), (2, 1), (2, 2)]),
        ("any_one(post here)", [(0, 1)]),
    ],
)
def test_lots_are_even_and_a_move_to_nothing_does_nothing(holon, pick, goals):
    model = f"""
        space: {{size: [5, 3]}}
        time: {{steps: 1}}
        patches: {{size: 1}}
        types: {{a: {{rules: [{{do: "move_to({pick})"}}, {{do: move_to(nearest(post here))}}]}}, post: {{}}}}
        start:
          - {{add: {{a: 3000}}, set: {{position: [0.5, 1.5]}}}}
          - {{add: {{post: 3}}, set: {{position: "[2.5, id % 3 + 0.5]"}}}}
        """
    found, counts = np.unique(holon.run(model).agents()["position"][:3000] - 0.5, axis=0, return_counts=True)
    assert found.tolist() == sorted(map(list, goals))
    assert len(goals) == 1 or stats.chisquare(counts).pvalue > 1e-3


JUMPS = """
parameters: {still: 300, jumpers: 50, steps: 1}
space: {size: [25, 20]}
time: {steps: steps}
walls: [{outside: {box: {from: [20, 0], to: [25, 20]}}}]
patches: {}
types: {rock: {}, flea: {rules: {do: jump()}}}
start: {add: {rock: still, flea: jumpers}, on: vacant patches}
output: {snapshot_every: 1}
"""


@pytest.mark.parametrize("still, jumpers, ranks", [(0, 200, 3), (100, 290, 1), (100, 300, 1)])
def test_as_many_jump_as_there_is_room_for_and_none_share_a_patch(holon, still, jumpers, ranks):
    run = holon.run(JUMPS, still=still, jumpers=jumpers, ranks=ranks, env=VALIDATED)
    before, after = (cells_of(run.agents(step)) for step in (0, 1))
    assert len(np.unique(before, axis=0)) == len(np.unique(after, axis=0)) == still + jumpers
    assert after[:, 0].max() < 20 and np.all(run.agents()["position"] % 1 == 0.5)
    moved = np.any(before != after, axis=1)
    assert moved.sum() == min(jumpers, 400 - still - jumpers)
    assert not set(map(tuple, after[moved])) & set(map(tuple, before))


@pytest.mark.parametrize("rocks", [0, 388])
def test_a_jump_is_as_likely_to_each_vacant_patch(holon, rocks):
    model = JUMPS.replace(
        "output: {snapshot_every: 1}",
        "measures: {cell: sum(floor(position.x) * 20 + floor(position.y) over flea)}",
    )
    visits = np.unique(
        holon.run(model, still=rocks, jumpers=1, steps=6000).series["cell"], return_counts=True
    )[1]
    assert len(visits) == 400 - rocks and stats.chisquare(visits).pvalue > 1e-3


def test_agents_are_put_evenly_on_the_patches_of_a_region(holon):
    model = """
        space: {size: [200, 100]}
        time: {steps: 1}
        regions:
          left: {box: {from: [0, 0], to: [100, 100]}}
          corner: {box: {from: [198, 98], to: [200, 100]}}
        patches: {}
        types: {alone: {}, sharing: {}, late: {}}
        start:
          - {add: {alone: 5000}, on: vacant patches, in: left}
          - {add: {sharing: 10000}, on: patches, in: left}
        sources: {add: {late: 9}, on: vacant patches, in: corner}
        """
    agents = holon.run(model, ranks=2).agents()
    alone, sharing, late = (cells_of(agents)[agents["type"] == kind] for kind in range(3))
    assert len(np.unique(alone, axis=0)) == 5000 and len(late) == len(np.unique(late, axis=0)) == 4
    # A share 1 / e of the patches is left without one of those that may share.
    assert abs(len(np.unique(sharing, axis=0)) - 10000 * (1 - 1 / np.e)) < 130
    for cells in alone[:1000], sharing, (alone[1:] - alone[:-1]) % 100:
        assert cells.max() < 100 and stats.chisquare(np.bincount(cells // 20 @ [5, 1])).pvalue > 1e-3


def test_patches_are_no_obstacles_and_change_no_motion(holon):
    model = """
        space: {size: [12, 12], periodic: true}
        time: {steps: 40}
        lineage: true
        types:
          cell:
            radius: 0.7
            state: {met: 0}
            rules:
              - {do: [random_walk(0.1), met += count(agent touching) + count(agent within 2)]}
              - {when: chance(0.01), do: divide()}
        start: {add: {cell: 50}}
        events: {at: 20, when: chance(0.2), do: remove()}
        observers: {adhesion: {enabled: false}}
        regions: {half: {box: {from: [0, 0], to: [6, 12]}}}
        measures: {all: count(), dense: density(half), mean_x: mean(position.x), largest: max(cluster_size())}
        """
    plain, tiled = (
        holon.run(model),
        holon.run(model + "patches: {state: {v: 1}}\n", "--abstraction", "on", ranks=2, env=VALIDATED),
    )
    np.testing.assert_equal(tiled.agents(), plain.agents())
    np.testing.assert_equal(tiled.series, plain.series)
    assert grid(tiled, "v").sum() == 144


def test_a_patch_sprouts_agents_and_one_of_them_wins_it(holon):
    model = """
        space: {size: [9, 6]}
        time: {steps: 2}
        patches:
          size: 3
          state: {food: 10, flow: "position * 2"}
          rules: {at: 1, do: [spawn(ant), spawn(ant), spawn(ant)]}
        types: {ant: {state: {fed: 0}, rules: {when: claim(here), do: [fed = here.food, here.food -= 4]}}}
        lineage: true
        events: {at: 2, for: patch, when: position.x < 3, do: food += 100}
        measures: {fed: sum(fed), food: sum(food), left: count(patch where vacant)}
        """
    run = holon.run(model, ranks=2)
    assert run.measures == {"fed": 60, "food": 236, "left": 0} and run.series["left"][0] == 6
    assert np.all(run.agents()["position"] % 3 == 1.5) and not run.agents()["lineage.mother"].any()
    state = package.Snapshot(run.snapshots[-1])
    assert state.patches == ["flow.x", "flow.y", "food"]
    assert state.patch("food").values.tolist() == [[106, 106], [6, 6], [6, 6]]
    assert np.array_equal(state.patch("flow.y").values[0], 2 * state.patch("flow.y").centres[1])
    assert len(state.plot(patches="food").images) == 2
    with pytest.raises(package.Error, match="has no patches with fed; choose from"):
        state.patch("fed")


ZONES = """
space: {size: [20, 10]}
time: {steps: 4}
patches:
  state: {zone: floor(position.x / 5), food: 3, farmers: 0}
  rules: {do: farmers = count(farmer with same zone)}
types:
  farmer:
    state: {zone: 0, food: 0, saw_room: 0}
    rules:
      - {from: 2, do: transfer(1 of food from here)}
      - {let: {goal: any_one(patch with same zone)}, do: [move_to(goal), saw_room += 1 if goal.vacant else 0]}
start: {add: {farmer: 120}, set: {zone: id % 4}}
measures: {food: sum(food over patch or farmer), eaten: sum(food over farmer), away: count(here.zone != zone)}
"""


def test_patches_form_groups_and_give_what_agents_take(holon):
    run = holon.run(ZONES)
    assert run.measures["food"] == 600 and run.measures["eaten"] > 300 and run.measures["away"] == 0
    assert np.all(grid(run, "farmers") == 30)
    assert_same_course(holon.run(ZONES, ranks=3, env=VALIDATED), run)
    assert "use jump()" in holon.refusal(ZONES + "order: random")
    in_turns = ZONES.replace("goal.vacant", "goal.food > 2") + "order: random"
    assert_same_course(holon.run(in_turns, ranks=3, env=VALIDATED), holon.run(in_turns))


FIRE = """
categories: {cover: [bare, tree, burning, burnt]}
space: {size: [30, 20]}
time: {steps: 600}
patches:
  state: {cover: (burning if position.x < 1 else tree) if chance(0.65) else bare}
  rules:
    - when: cover == tree and any(patch adjacent in a cross where other.cover == burning)
      do: cover = burning
    - {when: cover == burning, do: cover = burnt}
stop: not any(cover == burning)
output: {snapshot_every: 1000}
"""


def test_a_fire_burns_the_clusters_that_reach_the_edge(holon):
    run = holon.run(FIRE, ranks=2)
    first, last = (package.Snapshot(path).patch("cover") for path in run.snapshots)
    clusters, _ = ndimage.label(first.values > 1)
    assert last.labels == ("bare", "tree", "burning", "burnt") and (last.values == 2).any()
    assert np.array_equal(last.values == 4, (clusters > 0) & np.isin(clusters, clusters[0]))


@pytest.mark.parametrize(
    "flow",
    [
        "flows: [{velocity: [0.25, 0]}]",
        "fluid: {viscosity: 30, density: 0.001, spacing: 1, "
        "openings: {inlet: {in: left, flow_rate: 2}, outlet: {in: right, pressure: 0}}}",
    ],
    ids=["given", "computed"],
)
def test_patches_read_the_flow_and_take_up_substances(holon, flow):
    model = f"""
        space: {{size: [20, 8]}}
        time: {{steps: 3, step: 0.01}}
        regions:
          left: {{box: {{from: [-1, -1], to: [0.5, 9]}}}}
          right: {{box: {{from: [19.5, -1], to: [21, 9]}}}}
        {flow}
        substances: {{water: {{diffusion: 1, spacing: 1, start: 1, carried: false}}}}
        patches:
          state: {{along: 0, taken: 0}}
          rules: {{do: [along = fluid.velocity.x, "absorb(water, 2, into = taken)"]}}
        measures: {{left: amount(water)}}
        """
    run = holon.run(model)
    assert grid(run, "along")[10].sum() == pytest.approx(2, rel=0.02)
    assert grid(run, "taken")[10] == pytest.approx(2 * 0.03, rel=0.03)
    assert grid(run, "taken").sum() + run.measures["left"] == pytest.approx(run.series["left"][0])


@pytest.mark.slow
def test_the_viewer_the_report_and_edits_have_the_patches(holon, serve):  # noqa: F811
    flags = "--set", "scale=0.09", "--steps", 6
    viewer = serve(
        "run",
        holon.model("wolf_sheep"),
        *flags,
        "--snapshot-every",
        2,
        "--out",
        "live",
        "--live",
        "--paused",
        ranks=3,
    )
    viewer.go_to(2)
    state = package.Run(holon.folder / "live").snapshot(2)
    grass, agents = state.patch("grass").values, state.agents
    for when in ({}, {"step": 2}):
        assert viewer.ask(ask="moment", **when)["substances"] == ["patch.grass", "patch.regrows_in"]
        _, body = viewer.post(ask="slice", substance="patch.grass", low=[3, 5], **when)
        assert np.array_equal(np.frombuffer(body)[10:].reshape(25, 27).T, grass[3:, 5:])
    assert viewer.select("here.grass") == set(agents["id"][grass[tuple(cells_of(agents).T)] == 1])
    assert "only a live run can select by patches" in viewer.refusal(ask="select", where="here.grass", step=2)
    viewer.ask(command="edit", edit={"event": {"for": "patch", "do": ["grass = false", "regrows_in = 99"]}})
    viewer.finish()
    run = Results(holon.folder / "live")
    assert run.series["grown"][2] > 0 == run.measures["grown"]
    assert_same_course(holon.run("wolf_sheep", *flags, "--edits", run.folder / "edits.jsonl"), run)
    assert holon.call("report", run.folder).returncode == 0
    assert "regrows_in on the patches" in (run.folder / "report.html").read_text()
    assert "/patches/grass" in (run.folder / "snapshots.patch.grass.xmf").read_text()


HEIGHTS = """
space: {size: [3, 2]}
time: {steps: 1}
patches: {state: {height: {raster: map, missing: -1}, high: height > 4}}
"""
ESRI = "ncols 3\nnrows 2\nxllcorner 512000.5\nyllcorner 0\ncellsize 30\nNODATA_value -9999\n"
# The heights, with north up, are 1, 2, 3 and then 4, LAST, 300.
RASTERS = {
    "esri": (f"{ESRI}1 2 3\n4 -9999 300\n".encode(), -1),
    "esri, wrapped, with decimal commas": (f"{ESRI.upper()} 1 2\r\n3 4 5,5\r\n300".encode(), 5.5),
    "csv": ("\ufeff1,2,3\r\n4,,3e2\r\n,,\r\n".encode(), -1),
    "semicolons": (b'"1";"2";"3";\n4;5,5;300;\n', 5.5),
    "text": (gzip.compress(b"# from savetxt\n  1.0   2.0 3.0\n\n4.0\tnan 300.0\n"), -1),
    "pgm": (b"P2\n# made by hand\n3 2\n300\n1 2 3\n4 5 300\n", 5),
    "wide binary pgm": (b"P5 3 2 999\n" + np.array([1, 2, 3, 4, 10, 300], ">u2").tobytes(), 10),
}


@pytest.mark.parametrize("name", RASTERS)
def test_a_raster_gives_the_starting_state(holon, name):
    data, last = RASTERS[name]
    (holon.folder / "map").write_bytes(data)
    run = holon.run(HEIGHTS, ranks=4 if name == "esri" else 1)
    assert grid(run, "height").tolist() == [[4, 1], [last, 2], [300, 3]]
    assert np.array_equal(grid(run, "high"), grid(run, "height") > 4)


@pytest.mark.parametrize(
    "text, cause",
    [
        ("1,2\n3,4\n5,6\n", "map: the raster has 2 columns and 3 rows, and there are 3 by 2 patches"),
        (",0,1,2\n0,1,2,3\n1,4,5,6\n", "has 4 columns and 3 rows"),
        ("1 2 3\n4 5\n", "map:2: this row has 2 cells, and the first has 3"),
        ("1,5;2;3\n4;1.200;6\n", "map:2: '1.200' has a '.', and earlier numbers have a ','"),
        ("1 2 3\n4 five 6\n", "map:2: 'five' is no number"),
        (f"{ESRI}1 2 3\n4 -9999 6\n", "map:8: column 2 of row 2 has no data"),
        (f"{ESRI}1 2 3\n4 5\n", "ends before its last cell"),
        (f"{ESRI}1 2 3\n4 5 6 7\n", "more cells than the header says"),
        ("P5 3 2 255\nabcde", "pixel 6 is missing"),
    ],
)
def test_a_bad_raster_is_refused(holon, text, cause):
    holon.write("map", text)
    done = holon.call("check", holon.model(HEIGHTS.replace(", missing: -1", "")))
    assert done.returncode == 2 and cause in done.stderr


@pytest.mark.parametrize(
    "change, cause",
    [
        (("size: 1", "size: 3"), "the space is 1.333333333 patches of size 3 along x"),
        (("size: 1", "size: 1e-5"), "there are 1.6e+11 patches"),
        (("a: 1}", "a: 17}"), "17 agents need a patch each, and only 16 are vacant"),
        (("a: 1}", "patch: 1}"), "cannot be added"),
        (("vacant patches", "grass"), "on 'patches' or on 'vacant patches'"),
        (("v += 1", "remove()"), "a patch cannot be removed"),
        (("v += 1", "random_walk(1)"), "a patch cannot move"),
        (("v += 1", "jump()"), "a patch cannot move"),
        (("v += 1", "radius = 1"), "a patch's radius never changes"),
        (("w += 1", "remove(here)"), "a patch cannot be removed"),
        (("w += 1", "here.position = position"), "a patch's position never changes"),
        (("w += 1", "here.vacant = true"), "'vacant' is kept for you"),
        (("w += 1", "spawn(here.type)"), "cannot be spawned"),
        (("w += 1", "w = count(patch touching)"), "patches touch nothing"),
        (("w += 1", "w = count(a within 1.5 patches)"), "it must be whole"),
        (("w += 1", "w = best(a here).w"), "write best(VALUE over SET)"),
        (("w += 1", "send(news to here)"), "patches have no links, bonds or messages"),
        (("w: 0", "w: here.v"), "read 'here' in a rule"),
    ],
)
def test_what_no_patch_can_do_is_refused(holon, change, cause):
    model = """
        space: {size: [4, 4]}
        time: {steps: 1}
        patches: {size: 1, state: {v: 0}, rules: {do: v += 1}}
        types: {a: {state: {w: 0}, rules: {do: w += 1}}}
        messages: {news: {}}
        start: {add: {a: 1}, on: vacant patches}
        """
    assert cause in holon.refusal(model.replace(*change))


def test_check_explains_patches_and_counts_them(holon):
    told = holon.call("check", holon.model("segregation")).stdout
    assert "10,000 of size 1, 100 by 100; only who is on them is kept" in told
    assert "4000 red on random vacant patches" in told
    model = holon.model("space: {size: [30000, 30000]}\ntime: {steps: 1}\npatches: {}")
    assert "900 million cells" in holon.call("check", model).stdout


def test_a_run_resumes_without_its_raster(holon):
    raster = holon.write("map", "1 2 3\n4 5 6\n")
    model = holon.model(HEIGHTS.replace("high: height > 4}", "high: 0}, rules: {do: high += height}"))
    whole, first = holon.run(model, "--steps", 4), holon.run(model, "--steps", 2)
    raster.unlink()
    assert_same_course(holon.run(model, "--resume", "--steps", 4, ranks=2, out=first.folder), whole)


SERIAL = {
    "segregation": ({"scale": 0.09}, 4, lambda seed: serial_patches.segregation(seed, 30, 360, 4)),
    "wolf_sheep": ({"scale": 0.16}, 25, lambda seed: serial_patches.wolf_sheep(seed, 40, 160, 80, 25)),
    "sugarscape": ({}, 25, lambda seed: serial_patches.sugarscape(seed, 25)),
}


@pytest.mark.slow
@pytest.mark.parametrize("example", SERIAL)
def test_an_example_agrees_with_a_serial_loop(holon, example):
    """The seeds are enough to tell each from the same rules taken at once, or with a bound off by one."""
    parameters, steps, serial = SERIAL[example]
    flags = "--steps", steps, "--snapshot-every", 0, "--checkpoint-every", 0
    ours = [holon.run(example, *flags, "--seed", seed, **parameters).measures for seed in range(40)]
    theirs = [serial(seed) for seed in range(40)]
    for name in theirs[0]:
        samples = ([measures[name] for measures in runs] for runs in (ours, theirs))
        assert stats.ttest_ind(*samples).pvalue > 1e-3, name


def test_what_a_patch_spawns_is_a_founder_even_as_the_space_is_cut_anew(holon):
    model = """
        space: {size: [12, 12]}
        time: {steps: 6}
        lineage: true
        patches: {size: 1, rules: [{when: chance(0.2), do: spawn(seed)}]}
        types: {seed: {}}
        engine: {rebalance_every: 1, imbalance: 0}
        """
    mothers = holon.run(model, ranks=2).agents()["lineage.mother"]
    assert len(mothers) > 100 and not mothers.any()
