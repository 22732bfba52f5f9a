"""Floor plans, ways and the walkers on them."""

import json

import h5py
import numpy as np
import pytest
from PIL import Image
from plans import assert_no_wall_is_crossed, crossings, read_frames, rings_of
from scipy.spatial import cKDTree

import holon as package

WALKER = """
parameters: {plan: , goal: , start: , agents: 1, steps: 2000}
floor: plan
time: {steps: steps}
regions: {finish: goal}
types:
  person:
    walks: true
    goals: [{plan: [go_to: finish, do: remove()]}]
start: [{add: {person: agents}, in: start}]
stop: count(person) == 0
output: {frames: {every: 2, columns: position}}
"""


def box(left, low, right, high):
    return f"POLYGON (({left} {low}, {right} {low}, {right} {high}, {left} {high}, {left} {low}))"


def near(x, y):
    return box(x - 0.25, y - 0.25, x + 0.25, y + 0.25)


def duration(run):
    assert run.summary["agents"] == 0
    return run.series["time"][-1]


def test_one_person_walks_forty_metres_in_half_a_minute(holon):
    run = holon.run(WALKER, plan=box(-1, 0, 41, 2), start=near(0, 1), goal=box(40, 0, 41, 2))
    assert 26 < duration(run) < 34
    assert duration(run) == pytest.approx(40 / 1.34, abs=0.5)


ARRIVAL = """
parameters: {agents: 100, pace: 1.34}
floor: POLYGON ((0 0, 30 0, 30 30, 0 30, 0 0))
time: {steps: 3000}
regions: {goal: GOAL}
types:
  person:
    walks: {speed: pace}
    state: {early: 0}
    rules:
      - do: go_to(goal)
      - {when: walk.arrived and not inside(goal), do: early = 1}
      - {when: inside(goal) and early == 0, do: remove()}
start: [{add: {person: agents}}]
stop: count(person) == 0
"""


@pytest.mark.parametrize(
    ("goal", "pace"),
    [
        ("{circle: {at: [15, 15], radius: 0.4}}", 1.34),
        ("{box: {from: [14.6, 14.6], to: [15.4, 15.4]}}", 1.34),
        ("{circle: {at: [15, -40], radius: 42}}", 1.34),
        ("{box: {from: [15, 10], to: [15.04, 20]}}", 4),
        ("{box: {from: [10, -1], to: [20, 0.24]}}", 1.34),
    ],
    ids=["disc", "square", "wide curve", "thin line", "along a wall"],
)
def test_every_walker_enters_its_region_and_none_arrives_before(holon, goal, pace):
    assert holon.run(ARRIVAL.replace("GOAL", goal), pace=pace).summary["agents"] == 0


@pytest.mark.parametrize("depth", [0, 0.205])
def test_an_exit_that_a_body_cannot_enter_is_reached_from_close_by(holon, depth):
    run = holon.run(WALKER, plan=box(0, 0, 10, 2), start=near(1, 1), goal=box(10 - depth, 0, 11, 2))
    assert duration(run) == pytest.approx(8.6 / 1.34, abs=0.4)


def test_a_door_of_80_cm_passes_one_or_two_a_second_and_bodies_hardly_overlap(holon):
    run = holon.run("bottleneck", agents=80)
    table = read_frames(run)
    assert run.measures["passed"] == 80 and 0.9 < run.measures["flow"] < 1.9
    times = np.sort(table[table.y < 0].groupby("id").frame.min()) * 0.2
    assert run.measures["flow"] == pytest.approx(79 / (times[-1] - times[0]), rel=0.01)
    closest = [cKDTree(rows).query(rows, 2)[0][:, 1].min() for _, rows in table.groupby("frame")[["x", "y"]]]
    assert min(closest) > 0.25 and np.median(closest) > 0.37
    # The series has a row at every tenth step, and there is a frame at every fourth.
    inside = table[(table.x.abs() < 0.8) & table.y.between(0.5, 2.1)].groupby("frame").size()
    np.testing.assert_allclose(run.series["density"][10:100:2], inside[25:250:5] / 1.6**2)


@pytest.mark.slow
def test_two_hundred_who_press_on_a_door_of_80_cm_all_get_out_through_no_wall(holon):
    plan = "POLYGON ((0 0, 8 0, 8 3.6, 8.3 3.6, 8.3 0, 12 0, 12 8, 8.3 8, 8.3 4.4, 8 4.4, 8 8, 0 8, 0 0))"
    run = holon.run(WALKER, plan=plan, start=box(0, 0, 8, 8), goal=box(11, 0, 12, 8), agents=200, steps=6000)
    assert 200 / 1.9 < duration(run) < 200 / 0.9
    assert_no_wall_is_crossed(read_frames(run), rings_of(plan))


@pytest.mark.parametrize("width", [1, 2])
def test_two_who_meet_exactly_head_on_in_a_corridor_pass(holon, width):
    run = holon.run(
        f"""
floor: {box(0, 0, 20, width)}
time: {{steps: 600}}
regions: {{west: "{box(0, 0, 1, width)}", east: "{box(19, 0, 20, width)}"}}
types:
  eastbound: {{walks: {{speed: 1.3}}, goals: [{{plan: [go_to: east, do: remove()]}}]}}
  westbound: {{walks: {{speed: 1.3}}, goals: [{{plan: [go_to: west, do: remove()]}}]}}
start:
  - {{add: {{eastbound: 1}}, set: {{position: [2, {width / 2}]}}}}
  - {{add: {{westbound: 1}}, set: {{position: [18, {width / 2}]}}}}
stop: count() == 0
output: {{frames: {{every: 1, columns: position}}}}
"""
    )
    assert duration(run) < 17 / 1.3 + 3
    table = read_frames(run).pivot(index="frame", columns="id").dropna()
    assert np.hypot(table.x[1] - table.x[2], table.y[1] - table.y[2]).min() > 0.33


@pytest.mark.slow
def test_a_room_empties_half_as_fast_by_two_exits_as_by_four(holon):
    doors = [box(x, y, x + 1, y + 2) for y in (-2, 20) for x in (7, 22)]
    plan = holon.write("room.wkt", "\n".join([box(0, 0, 30, 20), *doors]))
    exits = [box(x, y, x + 1, y + 1) for y in (-2, 21) for x in (7, 22)]
    two, four = (
        duration(
            holon.run(
                "evacuation", plan=plan, exits=" ".join(exits[:count]), agents=1000, start=box(0, 0, 30, 20)
            )
        )
        for count in (2, 4)
    )
    assert 1.6 < two / four < 2.4


def test_the_way_round_a_wall_is_the_shortest(holon):
    plan = "POLYGON ((0 0, 20 0, 20 20, 0 20, 0 0), (9 3, 11 3, 11 15, 9 15, 9 3))"
    run = holon.run(WALKER, plan=plan, start=near(2, 10), goal=near(18, 10))
    table = read_frames(run)
    assert table.y.max() > 15.2 and table.y.min() > 9
    assert duration(run) * 1.34 == pytest.approx(2 * np.hypot(7, 5.2) + 2, abs=1)


@pytest.mark.parametrize("seed", range(3))
def test_a_crowd_leaves_a_random_maze_through_no_wall(holon, seed):
    random = np.random.default_rng(seed)
    rings = ["(0 0, 21 0, 21 21, 0 21, 0 0)"]
    for centre in 3.5 * (np.indices((5, 5)).reshape(2, -1).T + 1):
        angles = np.sort(random.uniform(0, 1, 7) + np.arange(7)) * 2 * np.pi / 7
        corners = centre + random.uniform(0.4, 1.5, (7, 1)) * np.stack([np.cos(angles), np.sin(angles)], 1)
        rings.append("(" + ", ".join(f"{x:.3f} {y:.3f}" for x, y in [*corners, corners[0]]) + ")")
    plan = f"POLYGON ({', '.join(rings)})"
    run = holon.run(WALKER, plan=plan, start=box(0, 0, 21, 21), goal=box(20, 0, 21, 2), agents=120)
    assert duration(run) < 60
    assert_no_wall_is_crossed(read_frames(run), rings_of(plan))


def test_walkers_cross_a_hall_of_more_objects_than_other_maps_may_have_keys(holon):
    def hall(count):
        corners = ((2 + 2 * (i // 4), 1 + 2 * (i % 4)) for i in range(count))
        listed = "".join(f"  post{i}: {{shape: {near(x, y)}}}\n" for i, (x, y) in enumerate(corners))
        return f"{WALKER}objects:\n{listed}"

    settings = {
        "plan": box(0, 0, 602, 8),
        "goal": box(601, 0, 602, 8),
        "start": box(585, 0, 595, 8),
        "agents": 60,
    }
    run = holon.run(hall(1200), **settings)
    assert duration(run) < 20
    posts = [rings_of(near(x, y))[0] for x in range(584, 602, 2) for y in (1, 3, 5, 7)]
    table = read_frames(run)
    assert_no_wall_is_crossed(table, posts)
    assert cKDTree([post[:4].mean(0) for post in posts]).query(table[["x", "y"]])[0].min() > 0.4
    assert "more than 20000 keys" in holon.refusal(hall(20001), **settings)


DOORS = """
parameters: {agents: 1, choice: , shuts: 1000000, reopens: 1000000}
floor:
  union:
    - box: {from: [0, 0], to: [16, 10]}
    - box: {from: [2, -3], to: [2.8, 0]}
    - box: {from: [13, -3], to: [13.8, 0]}
time: {steps: 4000}
regions: {out: {box: {from: [0, -3], to: [16, -2.5]}}}
objects:
  west: {shape: {box: {from: [1, -1], to: [4, -0.9]}}, open: true}
  east: {shape: {box: {from: [12, -1], to: [15, -0.9]}}, present: false}
lines:
  by_west: {from: [1, -2], to: [4, -2]}
  by_east: {from: [15, -2], to: [12, -2]}
types:
  person:
    walks: true
    goals: [{plan: [{go_to: out, choose: CHOICE}, do: remove()]}]
start: [{add: {person: agents}, in: {box: {from: [0, 3], to: [7, 10]}}}]
events: EVENTS
measures: {west: by_west.forward, east: by_east.backward, blocked: count(walk.blocked)}
stop: count(person) == 0
"""


def doors(choice="nearest", events="[]"):
    return DOORS.replace("CHOICE", choice).replace("EVENTS", events)


def test_the_choice_of_exit_heeds_queues(holon):
    nearest, quickest = (holon.run(doors(choice), agents=100) for choice in ("nearest", "quickest"))
    assert nearest.measures["west"] == 100
    assert 30 < quickest.measures["east"] < 55 and duration(quickest) < 0.7 * duration(nearest)
    assert 30 < holon.run(doors("any"), agents=100).measures["east"] < 70


def test_walkers_turn_when_a_door_shuts_and_wait_while_all_are_shut(holon):
    run = holon.run(doors(events="[{at: 30, set: {west.open: false}}]"), agents=10)
    assert (run.measures["west"], run.measures["east"]) == (0, 10)
    shut = "[{at: 30, set: {west.open: false, east.present: true}}, {at: 600, set: {east.open: true}}]"
    run = holon.run(doors(events=shut), agents=10)
    assert np.all(run.series["blocked"][40:600] == 10) and np.all(run.series["blocked"][625:] == 0)
    assert run.measures["east"] == 10


STAIRS = """
parameters: {first: "[1, 1, 0]", last: "[29, 1, 4]"}
floors:
  top: {height: 4, plan: {box: {from: [20, 0], to: [30, 2]}}}
  ground: {height: 0, plan: {box: {from: [0, 0], to: [10, 2]}}}
stairs: [{from: [10, 1], to: [20, 1], width: 2}]
time: {steps: 1000}
types: {person: {walks: true, rules: {do: go_to(last)}}}
start: [{add: {person: 1}, set: {position: first}}]
stop: any(walk.arrived)
output: {frames: {every: 2}}
"""


@pytest.mark.parametrize("ends, share", [({}, 0.46), ({"first": "[29, 1, 4]", "last": "[1, 1, 0]"}, 0.52)])
def test_stairs_are_slower_and_carry_a_walker_between_floors(holon, ends, share):
    run = holon.run(STAIRS, **ends)
    table = read_frames(run)
    np.testing.assert_allclose(table.z, np.clip((table.x - 10) * 0.4, 0, 4), atol=1e-6)
    assert table.x.between(10, 20).sum() * 0.1 == pytest.approx(10 / (1.34 * share), abs=0.3)
    assert run.series["time"][-1] == pytest.approx(17.5 / 1.34 + 10 / (1.34 * share), abs=0.5)


def test_agents_that_do_not_walk_keep_to_the_floor(holon):
    plan = "POLYGON ((0 0, 9 0, 9 9, 0 9, 0 0), (4 1, 4.02 1, 4.02 8, 4 8, 4 1))"
    run = holon.run(f"""
        floor: {plan}
        time: {{steps: 100}}
        objects: {{crate: {{shape: {{box: {{from: [6, 2], to: [8, 7]}}}}}}}}
        types: {{fly: {{rules: {{do: random_walk(0.002 + 0.8 * (id % 2))}}}}}}
        start: [{{add: {{fly: 200}}}}]
        measures: {{in_crate: count(inside(crate)), pace: mean(speed)}}
        output: {{frames: {{every: 1, columns: position}}}}
    """)
    table = read_frames(run)
    assert not run.series["in_crate"].any() and run.measures["pace"] > 5
    assert table[["x", "y"]].stack().between(0, 9).all()
    assert_no_wall_is_crossed(table[table.id % 2 == 0], rings_of(plan))


def features(*listed):
    return json.dumps({"type": "FeatureCollection", "features": listed}, indent=1)


def test_a_plan_is_the_same_however_it_was_saved(holon):
    outer, hole = [[0, 0], [8, 0], [8, 6], [0, 6], [0, 0]], [[3, 2], [5, 2], [5, 4], [3, 4], [3, 2]]

    def wkt(rings, name="POLYGON", height=""):
        return (
            name
            + " ("
            + ", ".join("(" + ", ".join(f"{x} {y}{height}" for x, y in ring) + ")" for ring in rings)
            + ")"
        )

    plain = wkt([outer, hole])
    feature = {
        "type": "Feature",
        "properties": {"name": "hall"},
        "geometry": {
            "type": "Polygon",
            "coordinates": [[[*corner, 3] for corner in ring] for ring in (outer, hole)],
        },
    }
    saved = {
        "reversed.wkt": wkt([outer[::-1], hole[::-1]]).lower().encode(),
        "heights.wkt": ("SRID=25832;" + wkt([outer, hole], "POLYGON Z", " 2.5")).encode(),
        "collection.wkt": f"GEOMETRYCOLLECTION ({plain})\r\n\r\n".encode("utf-8-sig"),
        "table.csv": f'WKT;name\n"{plain}";hall\n'.encode(),
        "qgis.wkt": wkt([outer, hole], "PolygonZM", " 2.5 1").encode(),
        "names.csv": f'name,WKT\nMeeting point (north) #2,"{plain}"\n'.encode(),
        "comments.wkt": f"#{box(0, 0, 9, 9)}\n{plain} # was, {box(0, 0, 9, 9)}\n".encode(),
        "plan.geojson": features(feature, {"type": "Feature", "geometry": None}).encode(),
    }
    settings = {"goal": near(7, 5), "start": box(0, 0, 3, 6), "agents": 20, "steps": 30}
    expected = holon.run(WALKER, plan=plain, **settings).checksum
    for name, data in saved.items():
        (holon.folder / name).write_bytes(data)
        assert holon.run(WALKER, plan=name, **settings).checksum == expected, name


TWO_ROOMS = box(0, 0, 5, 5) + box(6, 0, 11, 5) + box(4, 2, 7, 2.3)
REFUSED = [
    ({"plan": "POLYGON ((0 0, 4 4, 4 0, 0 4, 0 0))"}, ["Self-intersection at (2, 2)"]),
    ({"plan": "POLYGON ((0 0, 4 4, 4 0))"}, ["cannot read the polygon", "ends where it began"]),
    ({"plan": "LINESTRING (0 0, 4 4)"}, ["points or lines"]),
    ({"plan": box(0, 0, 0.3, 0.3)}, ["0.3 by 0.3 m", "'scale'"]),
    ({"plan": "missing.wkt"}, ["cannot open 'missing.wkt'"]),
    ({"goal": near(20, 21)}, ["'finish' cannot be reached", "(20, 21)"]),
    ({"plan": TWO_ROOMS, "goal": near(9, 3)}, ["'finish' cannot be reached at (9, 3)", "0.4 m wide"]),
    ({"plan": TWO_ROOMS, "start": box(0, 0, 11, 5)}, ["start around (8.5, ", "reach none"]),
    ({"agents": 400}, ["400 walkers do not fit", "(2.5, 2.5)", "room for 1"]),
]


@pytest.mark.parametrize("changes, words", REFUSED)
def test_a_bad_plan_is_refused_with_its_place(holon, changes, words):
    settings = {"plan": box(0, 0, 5, 5), "goal": near(4, 4), "start": box(0, 0, 5, 5)} | changes
    message = holon.refusal(WALKER, ranks=3 if "agents" in changes else 1, **settings)
    assert all(word in message for word in words), message


ROOM = box(0, 0, 5, 5)
SQUARE = {"geometry": {"type": "Polygon", "coordinates": [[[0, 0], [5, 0], [5, 5], [0, 5], [0, 0]]]}}


@pytest.mark.parametrize(
    "text, words",
    [
        (f"{ROOM}\nPOLYGN ((5 0, 9 0, 9 5, 5 0))", 'plan.txt:2: the corners at "(5 0" belong to no POLYGON'),
        (f"{ROOM}\nCURVEPOLYGON (CIRCULARSTRING (5 0, 7 2, 5 0))", "turn curves into straight segments"),
        (f"{ROOM}, (1 1, 2 1, 2 2, 1 1))", '"(1 1" belong to no POLYGON'),
        (f'{ROOM}\n#ff0000,"{box(5, 0, 9, 5)}"', "plan.txt:2: a polygon in a table's row follows '#'"),
        (
            features(SQUARE, {"geometry": {"type": "Point", "coordinates": [1, 1]}}),
            "feature 2: there are points",
        ),
        (
            features(SQUARE, {"geometry": {"type": "Polygon"}}),
            "GeoJSON: key 'coordinates' not found; a geometry",
        ),
    ],
)
def test_no_part_of_a_plan_is_dropped_in_silence(holon, text, words):
    plan = holon.write("plan.txt", text)
    assert words in holon.refusal(WALKER, plan=plan, goal=near(4, 4), start=ROOM)


@pytest.mark.parametrize(
    "addition, words",
    [
        ("objects: {a: {floor: top, shape: {circle: {at: [1, 1], radius: 1e300}}}}", "reaches beyond 1e+15"),
        ("objects: {a: {floor: top, shape: {circle: {at: [1e9, 1], radius: 1e-8}}}}", "has 0 corners"),
        ("objects: {a: {floor: top, shape: a}}", "the object 'a' is used in a shape"),
        ("lines: {a: {floor: top, from: [1, 0], to: [1, 2]}}", "(1, 2) is off the floor"),
        ("lines: {a: {floor: top, from: [25, 0], to: [25, 1e300]}}", "the point lies beyond"),
        ("lines: {a: {floor: top, from: [25, 0, 4], to: [25, 2, 4]}}", "write it as [x, y]"),
        (
            "lines: {a: {floor: top, from: [25, 0], to: [25, 2]}}\nevents: [{at: 1, set: {a.count: 0}}]",
            "'a.count' is counted for you",
        ),
        ("regions: {a: exits.wkt}", "say which 'floor'"),
        ("regions: {a: }", "no shape is given"),
        ("walking: {clearance: 20}", "'clearance' is 20 m"),
        ("walking: {upstairs: 0}", "stand on the stairs"),
        (
            "stimuli: {a: {visible: true}}\nevents: [{at: 9999, emit: {a: [99, 1, 0]}}]",
            "(99, 1), which is outside",
        ),
    ],
)
def test_a_slip_in_a_building_is_refused_by_its_cause(holon, addition, words):
    assert words in holon.refusal(STAIRS + addition)


def test_a_walker_that_is_too_fast_is_refused(holon):
    assert "the most is 20" in holon.refusal(STAIRS.replace("walks: true", "walks: {speed: 134}"))


def test_an_emptied_building_in_three_parts_is_exported_from_its_frames(holon):
    parts = [ROOM, "POLYGON ((7 0, 15 0, 15 8, 7 8, 7 0), (8 1, 14 1, 14 7, 8 7, 8 1))", box(10, 3, 12, 5)]
    settings = {"plan": " ".join(parts), "goal": near(4, 4), "start": near(1, 1)}
    run = holon.run(WALKER, **settings)
    assert holon.call("export", run.folder, "run.gif", "--every", 20).returncode == 0
    with Image.open(holon.folder / "run.gif") as movie:
        assert movie.n_frames > 2
    run = holon.run(WALKER, "--snapshot-every", 25, **settings)
    assert holon.call("export", run.folder, "run.h5").returncode == 0
    with h5py.File(holon.folder / "run.h5") as file:
        assert file["trajectory"].attrs["fps"] == pytest.approx(10)
        *rings, first, second = rings_of(file.attrs["wkt_geometry"])
    # Each strip crosses the edges of the two parts that it joins.
    for strip, ends in (first, (rings[:1], rings[1:3])), (second, (rings[1:3], rings[3:])):
        assert all(crossings(strip[:-1] + 1e-6, strip[1:] + 2e-6, end).any() for end in ends)


def test_trajectories_are_exported_for_pedpy(holon):
    run = holon.run("bottleneck", agents=20, ranks=2)
    done = holon.call("export", run.folder, "door.h5")
    assert done.returncode == 0, done.stderr
    with h5py.File(holon.folder / "door.h5") as file:
        rows, fps, plan = (
            np.sort(file["trajectory"][()]),
            file["trajectory"].attrs["fps"],
            file.attrs["wkt_geometry"],
        )
    assert rows.dtype.names == ("id", "frame", "x", "y") and fps == pytest.approx(5)
    np.testing.assert_array_equal(rows.tolist(), read_frames(run)[["id", "frame", "x", "y"]])
    (x, y), *holes = (ring.T for ring in rings_of(plan))
    assert not holes and abs(np.sum(x[:-1] * y[1:] - x[1:] * y[:-1])) / 2 == pytest.approx(60.16)


@pytest.mark.slow
def test_a_picture_shows_every_floor_and_pedpy_takes_one(holon):
    run = holon.run(STAIRS)
    walls = package.open(run.folder).snapshot().plot(view="xz").collections
    assert [floor.get_segments()[0].max(0).tolist() for floor in walls] == [[20, 0], [30, 4]]
    assert "--floor with one of ground, top" in holon.call("export", run.folder, "top.h5").stderr
    assert "no such agents" in holon.call("export", run.folder, "top.h5", "--floor=top", "--until=9").stderr
    assert holon.call("export", run.folder, "top.h5", "--floor", "top").returncode == 0
    with h5py.File(holon.folder / "top.h5") as file:
        assert 15 < file["trajectory"]["x"].min() < 15.1
