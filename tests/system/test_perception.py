"""Sight, hearing, smell and messages, against brute force and closed forms."""

import numpy as np
import pytest
from plans import crossings, rings_of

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
    at, time = agents["position"], 14.925
    sources = [(44.25, 30.25)] + [(55.75, 30.25)] * (opens > 1)
    spread = sum(np.exp(-((at - source) ** 2).sum(1) / (4 * 0.8 * time)) for source in sources)
    expected = 100 * np.exp(-time / 50) * spread / (4 * np.pi * 0.8 * time) * ((at[:, 0] < 50) | (opens == 1))
    np.testing.assert_allclose(agents["gas.smell"], expected, atol=0.01 * expected.max())
    assert opens == 1 or not agents["gas.smelt"][at[:, 0] > 50].any()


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
