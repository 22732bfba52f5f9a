"""Sight, hearing, smell and messages, against brute force and closed forms."""

import json
from itertools import pairwise

import numpy as np
import pytest
from conftest import assert_same_course
from plans import crossings, rings_of
from scipy import sparse
from scipy.sparse.linalg import eigsh, spsolve

PLAN = (
    "POLYGON ((0 0, 60 0, 60 40, 35 40, 35 30, 25 30, 25 40, 0 40, 0 0), (10 8, 18 5, 20 15, 12 18, 10 8), "
    "(40 10, 40.1 10, 40.1 30, 40 30, 40 10))"
)
SCREEN, GLASS = "POLYGON ((28 4, 32 5, 31 22, 27 20, 28 4))", "POLYGON ((48 8, 52 8, 52 12, 48 12, 48 8))"
BANG = np.array([22.3, 21.7])

ONLOOKERS = f"""
floor: {PLAN}
time: {{steps: 8}}
objects:
  screen: {{shape: {SCREEN}}}
  glass: {{shape: {GLASS}, opaque: false}}
stimuli:
  bang: {{visible: {{for: 9, range: 30}}, audible: {{for: 9, loudness: 90, wall_loss: 7}}}}
types:
  owl:
    state: &seen {{heading: random_direction(), others: 0, names: 0, closest: 0, sees_glass: false}}
    senses: {{vision: {{range: 14, angle: 110}}, hearing: {{threshold: 57}}}}
    rules: &look
      - do:
          - others = count(agent in sight)
          - names = sum(other.id over agent in sight where other.id % 2 == 0)
          - closest = nearest(agent in sight).id
          - sees_glass = sees(glass)
  hare:
    state: *seen
    senses: {{vision: {{range: 3, angle: 360}}}}
    rules: *look
start: [{{add: {{owl: 400, hare: 200}}}}]
events: [{{at: 1, emit: {{bang: {BANG.tolist()}}}}}]
"""


@pytest.mark.parametrize("ranks", [1, 7])
def test_sight_and_hearing_match_brute_force(holon, ranks):
    agents = holon.run(ONLOOKERS, ranks=ranks).agents()
    at, ids, is_owl = agents["position"], agents["id"], agents["type"] == 0
    opaque = rings_of(PLAN) + rings_of(SCREEN)
    reach, cosine = np.where(is_owl, 14, 3)[:, None], np.where(is_owl, np.cos(np.radians(55)), -2)[:, None]

    def sees(points, reach):
        ways = points - at[:, None]
        distances = np.linalg.norm(ways, axis=2)
        ahead = np.einsum("ijk,ik->ij", ways, agents["heading"]) >= cosine * distances
        return (distances > 0) & (distances < reach) & ahead & (
            crossings(at[:, None], points, opaque) == 0
        ), distances

    seen, distances = sees(at[None], reach)
    assert 5000 < seen.sum() < 0.95 * ((distances < reach).sum())
    np.testing.assert_array_equal(agents["others"], seen.sum(1))
    np.testing.assert_array_equal(agents["names"], seen @ (ids * (ids % 2 == 0)))
    np.testing.assert_array_equal(
        agents["closest"], ids[np.where(seen, distances, 99).argmin(1)] * seen.any(1)
    )
    np.testing.assert_array_equal(
        agents["sees_glass"], sees(np.clip(at, [48, 8], [52, 12])[:, None], reach)[0][:, 0]
    )

    saw, far = (column[:, 0] for column in sees(BANG[None, None], 30))
    level = (
        90 - 20 * np.log10(np.maximum(far, 1)) - 7 * crossings(at, BANG[None], opaque + rings_of(GLASS)) / 2
    )
    heard = is_owl & (level >= 57)
    assert min((saw & heard).sum(), (saw & ~heard).sum(), (heard & ~saw).sum(), (is_owl & ~heard).sum()) > 20
    np.testing.assert_array_equal(agents["bang.seen"], saw)
    np.testing.assert_array_equal(agents["bang.known"], saw | heard)
    np.testing.assert_allclose(agents["bang.loudness"], level * heard)
    np.testing.assert_allclose(agents["bang.position"], np.where(saw[:, None], BANG, at * heard[:, None]))
    np.testing.assert_allclose(agents["bang.direction"], (BANG - at) / far[:, None] * (saw | heard)[:, None])


def test_those_placed_on_the_edge_of_a_view_are_judged_exactly(holon):
    places = [(20.1 + x, 20.3 + y) for x in range(-6, 7) for y in range(-6, 7)]
    (holon.folder / "places.csv").write_text("x,y\n" + "".join(f"{x:.1f},{y:.1f}\n" for x, y in places))
    model = """
floor: {box: {from: [0, 0], to: [47, 43]}}
time: {steps: 1}
types:
  owl:
    state: {others: 0}
    senses: {vision: {range: 5, angle: 360}}
    rules: [do: others = count(agent in sight)]
start: [{file: places.csv}]
"""
    agents = holon.run(model).agents()
    ways = np.round(agents["position"][:, None] - agents["position"])
    np.testing.assert_array_equal(agents["others"], ((ways**2).sum(2) < 25).sum(1) - 1)


def test_sight_in_a_thicket_matches_brute_force(holon):
    posts = [(x, y) for x in range(1, 20, 2) for y in range(1, 20, 2)]
    holes = "".join(f", ({x} {y}, {x}.4 {y}, {x}.2 {y}.4, {x} {y})" for x, y in posts)
    plan = f"POLYGON ((0 0, 40 0, 40 21, 0 21, 0 0){holes})"
    model = f"""
floor: {plan}
time: {{steps: 1}}
types:
  owl:
    state: {{others: 0}}
    senses: {{vision: {{range: 7, angle: 360}}}}
    rules: [do: others = count(agent in sight)]
start: [{{add: {{owl: 120}}}}]
"""
    agents = holon.run(model).agents()
    at = agents["position"]
    near = np.linalg.norm(at[:, None] - at, axis=2) < 7
    seen = near & (crossings(at[:, None], at[None], rings_of(plan)) == 0)
    assert seen.sum() < 0.9 * near.sum()
    np.testing.assert_array_equal(agents["others"], seen.sum(1) - 1)


def test_sound_travels_expires_and_is_forgotten(holon):
    run = holon.run(
        """
        floor: {box: {from: [0, 0], to: [700, 4]}}
        time: {step: 0.1, steps: 60}
        stimuli: {shout: {audible: {for: 0.5, loudness: 140}}}
        types:
          crier: {rules: {at: 10, do: emit(shout)}}
          ear: {senses: {hearing: true, memory: 2}}
        start:
          - {add: {crier: 1}, set: {position: [1, 2]}}
          - {add: {ear: 1}, set: {position: [687, 2]}}
        measures: {hears: count(shout.loudness > 0), remembers: count(shout.heard)}
    """,
        ranks=2,
    )
    assert np.flatnonzero(run.series["hears"]).tolist() == list(range(30, 35))
    assert np.flatnonzero(run.series["remembers"]).tolist() == list(range(30, 55))


SMELLERS = """
parameters: {opens: 1000000}
floor: {box: {from: [0, 0], to: [80, 60]}}
time: {steps: 300}
objects: {wall: {shape: {box: {from: [49.9, 0], to: [50.1, 60]}}}}
stimuli: {gas: {smellable: {for: 0.1, rate: 1000, diffusion: 0.8, lifetime: 50, cell: 0.5}}}
types: {nose: {senses: {smell: {threshold: 1e-9}}}}
start: [{lattice: 0.5, in: {box: {from: [10, 10], to: [70, 50]}}}]
events: [{at: 1, emit: {gas: [44.25, 30.25]}}, {at: opens, set: {wall.open: true}}]
"""


@pytest.mark.parametrize("opens", [1, 1000000])
def test_smell_diffuses_fades_and_stops_at_walls(holon, opens):
    agents = holon.run(SMELLERS, opens=opens, ranks=3).agents()
    at, time = agents["position"], 14.975
    sources = [(44.25, 30.25)] + [(55.55, 30.25)] * (opens > 1)
    spread = sum(np.exp(-((at - source) ** 2).sum(1) / (4 * 0.8 * time)) for source in sources)
    expected = 100 * np.exp(-time / 50) * spread / (4 * np.pi * 0.8 * time) * ((at[:, 0] < 50) | (opens == 1))
    np.testing.assert_allclose(agents["gas.smell"], expected, atol=0.01 * expected.max())
    assert opens == 1 or not agents["gas.smelt"][at[:, 0] > 50].any()


def two_rooms(thickness, width, along, angle, more):
    """Rooms of 4 by 4 m, turned about the middle of the wall between them, which has a gap."""
    turn = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])

    def placed(*points):
        return (np.array(points) @ turn + [10.03, 10.4]).tolist()

    def box(x0, x1, y0, y1):
        return {"polygon": placed([x0, y0], [x1, y0], [x1, y1], [x0, y1])}

    half, gap = thickness / 2, (along - width / 2, along + width / 2)
    return json.dumps(
        {
            "floor": {"union": [box(-half - 4, -half, -2, 2), box(half, half + 4, -2, 2), box(-1, 1, *gap)]},
            "objects": {"door": {"shape": box(-half / 2, half / 2, *gap), "open": True}},
            "time": {"step": 0.1, "steps": 300},
            "stimuli": {"gas": {"smellable": {"for": 0.1, "rate": 160, "lifetime": 1e12}}},
            "events": [{"at": 1, "emit": {"gas": placed([-half - 2, 0])[0]}}, *more],
            "types": {"nose": {"senses": {"smell": {"threshold": 1e-9}}}},
            "regions": {"west": box(-half - 4, -half, -2, 2), "east": box(half, half + 4, -2, 2)},
            "start": [{"lattice": 0.1, "in": "west"}, {"lattice": 0.1, "in": "east"}],
            "contacts": False,
            "measures": {f"in_{room}": f"mean(gas.smell where inside({room}))" for room in ("west", "east")},
            "output": {"series_every": 100},
        }
    )


def graded(*ends):
    """Lines that crowd towards each of the ends."""
    shares = (1 + np.tanh(np.linspace(-4, 4, 25)) / np.tanh(4)) / 2
    return np.array([ends[0], *(a + (b - a) * share for a, b in pairwise(ends) for share in shares[1:])])


def conduction(xs, ys, is_open):
    """Finite volumes between those lines: the matrix of conductances, and each cell's area and centre."""
    x, y = np.meshgrid((xs[1:] + xs[:-1]) / 2, (ys[1:] + ys[:-1]) / 2, indexing="ij")
    wide, high = np.meshgrid(np.diff(xs), np.diff(ys), indexing="ij")
    kept, number = is_open(x, y), np.arange(x.size).reshape(x.shape)
    links = sparse.lil_matrix((x.size, x.size))
    for a, b, side in ((np.s_[:-1], np.s_[1:], high), (np.s_[:, :-1], np.s_[:, 1:], wide)):
        links[number[a], number[b]] = kept[a] * kept[b] * side[a] / np.hypot(x[b] - x[a], y[b] - y[a])
    matrix = sparse.csgraph.laplacian((links + links.T).tocsr()).tocsc()[number[kept]][:, number[kept]]
    return matrix, (wide * high)[kept], x[kept], y[kept]


def slowest_decay(thickness, width, along):
    half = thickness / 2
    xs, ys = graded(-half - 4, -half, half, half + 4), graded(-2, along - width / 2, along + width / 2, 2)
    matrix, areas, _, _ = conduction(xs, ys, lambda x, y: (abs(x) > half) | (abs(y - along) < width / 2))
    return eigsh(matrix, 2, sparse.diags(areas), sigma=-1e-3, return_eigenvectors=False).max()


@pytest.mark.parametrize(
    ("thickness", "width", "along", "angle"),
    [
        (0.2, 0.8, 0, 0),
        (0.2, 0.1, 0.37, 0),
        (0.02, 0.1, -0.2, 0.5),
        (0.1, 0.004, 0.1, 2.2),
        (1.5, 0.3, 0.3, 0.8),
    ],
)
def test_smell_passes_a_gap_by_its_resistance_wherever_it_lies(holon, thickness, width, along, angle):
    series = holon.run(two_rooms(thickness, width, along, angle, [])).series
    difference = series["in_west"] - series["in_east"]
    exact = slowest_decay(thickness, width, along)
    is_oblique_channel = angle > 0 and thickness > 2 * width
    found = np.log(difference[2] / difference[3]) / 10
    assert found == pytest.approx(exact, rel=0.2 if is_oblique_channel else 0.05)


def test_so_does_a_substance_unless_the_door_may_move(holon):
    model = json.loads(two_rooms(0.2, 0.1, 0.37, 0.5, []))
    model["substances"] = {"dye": {"diffusion": 1, "spacing": 0.5, "start": [{"in": "west", "value": 1}]}}
    model["measures"] = {
        "excess": "mean(dye where inside(west)) - mean(dye where inside(east))",
        "all": "amount(dye)",
    }
    series = holon.run(json.dumps(model), ranks=2).series
    decay = np.log(series["excess"][2] / series["excess"][3]) / 10
    assert decay == pytest.approx(slowest_decay(0.2, 0.1, 0.37), rel=0.1)
    np.testing.assert_allclose(series["all"], 16, rtol=0.002)
    model["events"].append({"at": 9, "set": {"door.open": False}})
    assert "'door' may open, shut" in holon.refusal(json.dumps(model))


def test_a_door_holds_a_smell_back_just_while_it_is_shut(holon):
    events = [{"at": 50, "set": {"door.open": False}}, {"at": 201, "set": {"door.open": True}}]
    model = two_rooms(0.04, 0.8, 0.2, 0.3, events)
    run = holon.run(model, ranks=3)
    east, total = run.series["in_east"], run.series["in_east"] + run.series["in_west"]
    assert east[1] > 0.05
    assert east[2] == pytest.approx(east[1], rel=0.01)
    assert east[3] > 2 * east[2]
    np.testing.assert_allclose(total[1:], 1, rtol=0.02)
    assert_same_course(run, holon.run(model))
    never_open = holon.run(two_rooms(0.04, 0.8, 0.2, 0.3, [{"at": 1, "set": {"door.open": False}}]))
    assert never_open.measures["in_east"] == 0


@pytest.mark.parametrize(("width", "foot"), [(1.5, [4.5, 2]), (0.6, [4.2, 1.1])])
def test_smell_climbs_a_flight_as_it_would_a_corridor(holon, width, foot):
    model = f"""
floors:
  ground: {{height: 0, plan: {{box: {{from: [0, 0], to: [{foot[0]}, 4]}}}}}}
  first: {{height: 3, plan: {{box: {{from: [{foot[0] + 8}, 0], to: [{2 * foot[0] + 8}, 4]}}}}}}
stairs: [{{from: {foot}, to: [{foot[0] + 8}, {foot[1]}], width: {width}}}]
time: {{step: 0.2, steps: 400}}
stimuli: {{gas: {{smellable: {{for: 1000, rate: 1, lifetime: 10}}}}}}
events: [{{at: 1, emit: {{gas: [2, 2, 0]}}}}]
types: {{nose: {{senses: {{smell: {{threshold: 1e-9}}}}}}}}
start: [{{add: {{nose: 1}}, set: {{position: [{foot[0] + 10}, 2, 3]}}}}]
measures: {{level: mean(gas.smell)}}
"""
    run = holon.run(model, ranks=2)
    start, middle = foot
    xs, ys = graded(0, start, start + 8, 2 * start + 8), graded(0, middle - width / 2, middle + width / 2, 4)
    matrix, areas, x, y = conduction(
        xs, ys, lambda x, y: (abs(x - start - 4) > 4) | (abs(y - middle) < width / 2)
    )
    source = areas * (np.hypot(x - 2, y - 2) < 1)
    levels = spsolve((matrix + sparse.diags(areas / 10)).tocsc(), source / source.sum())
    assert run.measures["level"] == pytest.approx(levels[np.hypot(x - start - 10, y - 2).argmin()], rel=0.15)
    assert_same_course(run, holon.run(model))


POST = """
space: {size: [50, 50]}
time: {steps: 8}
inbox: INBOX
messages:
  gossip: {carries: number}
  alarm: {priority: 5, carries: vector}
  ping: {priority: -1}
types:
  clerk:
    state: {team: 0, heard: 0, total: 0, origin: "[0, 0]", alarmed_at: 0, pinged_by: 0}
    rules:
      - {at: 1, do: SENDING}
      - {when: gossip.received, do: [heard += 1, total += gossip.value * gossip.sender]}
      - {when: alarm.received, do: [origin = alarm.value, alarmed_at = step]}
      - {when: ping.received, do: pinged_by = ping.sender}
start: [{add: {clerk: 300}, set: {team: id % 60}}]
"""


def post(holon, sending, inbox=8):
    return holon.run(POST.replace("SENDING", sending).replace("INBOX", str(inbox)), ranks=3).agents()


def test_messages_reach_neighbours_an_agent_and_an_id(holon):
    sending = """
        ["send(gossip to clerk within 1.5 where other.id > id, other.id)", "send(ping to id % 300 + 1)",
         "send(alarm to nearest(clerk within 9 where other.id == id - 1), position)"]"""
    agents = post(holon, " ".join(sending.split()))
    at, ids = agents["position"], agents["id"].astype(float)
    distances = np.linalg.norm(at - at[:, None], axis=2)
    told = (distances < 1.5) & (ids < ids[:, None])
    np.testing.assert_array_equal(agents["heard"], told.sum(1))
    np.testing.assert_array_equal(agents["total"], told @ ids * ids)
    np.testing.assert_array_equal(agents["pinged_by"], np.roll(ids, 1))
    alarmed = np.append(np.diagonal(distances, 1) < 9, False)
    assert alarmed.sum() > 10 and told.sum() > 50
    np.testing.assert_array_equal(agents["alarmed_at"], 2 * alarmed)
    np.testing.assert_array_equal(agents["origin"], np.roll(at, -1, 0) * alarmed[:, None])


def test_a_group_hears_from_its_other_members(holon):
    agents = post(holon, "send(gossip to clerk with team == team, 1)")
    mates = (agents["team"] == agents["team"][:, None]) & ~np.eye(300, dtype=bool)
    assert np.all(agents["heard"] == 4)
    np.testing.assert_array_equal(agents["total"], mates @ agents["id"])


def test_a_full_inbox_keeps_the_most_urgent(holon):
    agents = post(
        holon, "[send(ping to clerk), send(gossip to clerk, 1), send(alarm to 7, position)]", inbox=3
    )
    assert not agents["pinged_by"].any()
    assert agents["total"].tolist() == [9, 8, 7, 6, 6, 6, 0] + [6] * 293
    assert agents["alarmed_at"][6] == 4
