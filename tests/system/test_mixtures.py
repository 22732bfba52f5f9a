"""Features from different systems in one model."""

import csv

import numpy as np
import pytest
from conftest import ROOT, assert_same_course, only_message
from moments import step_in_validation

TWO_OBSERVERS = """
space: {size: [30, 30], periodic: true}
time: {step: 0.01, steps: 150}
contacts: {stiffness: 15}
types:
  platelet: {radius: 0.5, cohesion: 3,
             rules: [{when: touching(hunter where other.anger > 0.9), do: cohesion = 2}]}
  hunter: {radius: 0.3, state: {anger: "uniform(0, 1)"}, rules: [do: random_walk(0.05)]}
processes:
  feel: {for: hunter, threshold: 1, rules: [do: anger += dt * (count(platelet within 2) / 6 - anger)]}
start: [{add: {platelet: 400, hunter: 300}}]
observers:
  adhesion: {schedule: fixed, wait: 20, threshold: 20, learn_every: 15, validate_every: 20, validate_for: 6}
  sharing: {schedule: fixed, every: 5, distance: 2, classes: {mood: {of: anger}}}
measures: {anger: mean(anger), largest: max(cluster_size() over platelet)}
output: {series_every: 10}
"""


def test_bodies_and_groups_form_side_by_side(holon):
    one = holon.run(TWO_OBSERVERS, "--snapshot-every", 3)
    agents, metas = one.agents(), one.meta_agents()
    kind_of = dict(zip(metas["id"].tolist(), metas["kind"].tolist(), strict=True))
    for type_, kind in (0, 1), (1, 2):
        parents = agents["parent"][(agents["type"] == type_) & (agents["parent"] > 0)]
        assert len(parents) > 100 and {kind_of[parent] for parent in parents.tolist()} == {kind}
    assert (
        one.summary["subsumed"]
        == np.count_nonzero(agents["parent"])
        == metas["size"][metas["parent"] == 0].sum()
    )
    first = holon.run(TWO_OBSERVERS, "--steps", step_in_validation(one), ranks=7)
    assert_same_course(holon.run(TWO_OBSERVERS, "--resume", *one.as_far, ranks=3, out=first.folder), one)
    plain = holon.run(TWO_OBSERVERS, "--abstraction", "off")
    assert plain.summary["subsumed"] == 0
    assert one.measures["anger"] == pytest.approx(plain.measures["anger"], rel=0.1)
    explanation = holon.call("check", holon.model(TWO_OBSERVERS)).stdout
    assert "adhesion, on" in explanation and "sharing, on" in explanation


def test_platelets_are_drawn_from_norms_and_still_clot(holon):
    run = holon.run(
        """
space: {size: [12, 12, 12], periodic: true}
time: {step: 0.01, steps: 100}
contacts: {stiffness: 15}
types: {platelet: {radius: 0.5}}
norms:
  young: {parameters: {radius: [0.6, 0.7], cohesion: {domain: [2, 4], deviation: 0.5}}}
  old: {parameters: {radius: [0.3, 0.4], cohesion: 0}}
start: [{add: {platelet: 500}, profiles: {young: 60%, old: 40%}}]
observers: {adhesion: {schedule: fixed, wait: 20, threshold: 40, learn_every: 15}}
measures: {conforming: count(norm.conforms), are_young: count(follows(young))}
""",
        ranks=2,
    )
    agents = run.agents()
    young, held = agents["radius"] > 0.5, agents["parent"] > 0
    assert run.measures == {"conforming": 500, "are_young": 300} and young.sum() == 300
    assert held[young].mean() > 0.5 and held[young].mean() > 1.5 * held[~young].mean()


@pytest.mark.parametrize("periodic", [False, True])
def test_sight_and_hearing_in_three_dimensions_match_brute_force(holon, periodic):
    side, rock, bang = 16, np.array([4.0, 8, 8]), np.array([14.0, 9, 7])
    agents = holon.run(
        f"""
space: {{size: [{side}, {side}, {side}], periodic: {periodic}}}
time: {{step: 1, steps: 2}}
walls: [{{outside: {{sphere: {{at: {rock.tolist()}, radius: 3}}}}}}]
stimuli: {{bang: {{visible: true, audible: {{loudness: 70, wall_loss: 4}}}}}}
types:
  fish:
    state: {{heading: random_direction(), company: 0, spots: false, level: 0}}
    senses: {{vision: {{range: 7, angle: 200}}, hearing: {{threshold: 40}}}}
    rules: [{{do: [company = count(fish in sight), level = bang.loudness, "spots = sees({bang.tolist()})"]}}]
start: [{{add: {{fish: 300}}}}]
events: [{{at: 1, emit: {{bang: {bang.tolist()}}}}}]
""",
        ranks=3,
    ).agents()
    places, headings = agents["position"][:, None], agents["heading"][:, None]

    def survey(points):
        """By fish and point: the distance, whether it is in view, and how far the line misses the rock."""
        ways = points - places
        ways -= side * np.round(ways / side) * periodic
        lengths = np.linalg.norm(ways, axis=2)
        in_view = (
            (lengths < 7) & (lengths > 0) & ((ways * headings).sum(2) >= np.cos(np.radians(100)) * lengths)
        )
        misses = np.full(lengths.shape, np.inf)
        for shift in [0, side] if periodic else [0]:
            to_rock = rock + [shift, 0, 0] - places
            along = np.clip((ways * to_rock).sum(2) / np.maximum(lengths**2, 1e-30), 0, 1)
            misses = np.minimum(misses, np.linalg.norm(along[..., None] * ways - to_rock, axis=2) - 3)
        return lengths, in_view, misses

    _, in_view, misses = survey(agents["position"][None])
    assert np.sum(in_view & (misses < 0)) > 100
    assert np.all(agents["company"] >= np.sum(in_view & (misses > 0), axis=1))
    assert np.all(agents["company"] <= np.sum(in_view & (misses > -1e-3), axis=1))
    lengths, in_view, misses = (each[:, 0] for each in survey(bang[None, None]))
    for seen in agents["bang.seen"], agents["spots"]:
        np.testing.assert_array_equal(seen, in_view & (misses > 0))
    level = 70 - 20 * np.log10(np.maximum(lengths, 1)) - 4 * (misses < 0)
    assert np.any(misses < 0)
    np.testing.assert_allclose(agents["level"], np.where(level >= 40, level, 0))


@pytest.mark.slow
@pytest.mark.parametrize("example", sorted((ROOT / "examples").glob("*.yaml")), ids=lambda path: path.stem)
def test_every_example_can_be_swept(holon, example):
    done = holon.call("sweep", example, "--seeds", 2, "--steps", 1, "--out", "out", "--snapshot-every", 0)
    assert done.returncode == 0, done.stderr
    with (holon.folder / "out/runs.csv").open(newline="") as file:
        assert [len(row["checksum"]) for row in csv.DictReader(file)] == [16, 16]


BOX = "space: {size: [9, 9]}"
FLOOR = "floor: {box: {from: [0, 0], to: [9, 9]}}"
SITES = BOX + "\nsites: {lattice: square}"
STOREYS = "floors: {a: {height: 0, plan: &p {box: {from: [0, 0], to: [9, 9]}}}, b: {height: 3, plan: *p}}"
SUBSTANCE = "substances: {c: {diffusion: 1, spacing: 1}}"


@pytest.mark.parametrize(
    "space, extra, cause",
    [
        (SITES, SUBSTANCE, "on sites, use 'fields'"),
        (SITES, "bonds: {b: {stiffness: 1, strength: 1}}", "need a continuous space"),
        (SITES, "observers: {adhesion: {}}", "continuous space"),
        (STOREYS, SUBSTANCE, "use a stimulus"),
        (BOX, "stimuli: {smoke: {smellable: true}}", "put it under 'substances'"),
    ],
)
def test_check_refuses_what_cannot_be_combined(holon, space, extra, cause):
    model = holon.model(f"{space}\ntime: {{steps: 1}}\ntypes: {{cell: {{}}}}\n{extra}\n")
    assert cause in only_message(holon.call("check", model), 2)
