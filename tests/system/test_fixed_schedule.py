"""The adhesion observer's fixed schedule, against Sarraf Shirazi et al. and against runs without it."""

import numpy as np
import pytest
from moments import step_in_validation
from pytest import approx

# A, B and C overlap from the start. D touches C for 35 steps before the observer learns, and E stays apart.
FIGURES = """
parameters: {arrival: 126, away: 0}
space: {size: [20, 20]}
time: {steps: 160}
contacts: false
types:
  cell:
    radius: 0.5
    state: {a: false, b: false, c: false, d: false}
    rules:
      - {when: a, do: a = false}
      - {when: b, do: b = false}
      - {when: c, do: c = false}
      - {when: d, do: d = false}
start: [{add: {cell: 5}, set: {position: "[8 + 0.9 * id, 10 if id < 4 else 3 * id]"}}]
events:
  - {at: arrival, when: id == 4, do: "position = [11.6, 10]"}
  - {at: 200, when: id == 4, do: "position = [11.6, 15]", if: away > 0}
  - {at: 200 + away, when: id == 4, do: "position = [11.6, 10]", if: away > 0}
observers: {adhesion: {threshold: 100, wait: 80, learn_every: 80, validate: false, schedule: fixed}}
"""

QUICK = "schedule: fixed, wait: 0, threshold: 3, learn_every: 5"


@pytest.mark.parametrize("ranks", [1, 3])
def test_figure_4_strong_components_become_a_meta_agent(holon, ranks):
    run = holon.run(FIGURES, ranks=ranks)
    metas = run.meta_agents()
    (m,) = metas["id"]
    assert list(run.agents()["parent"]) == [m, m, m, 0, 0]
    assert (metas["size"][0], metas["confidence"][0]) == (3, 0.5)
    assert metas["position"][0] == approx([9.8, 10])


def test_figure_5_members_do_not_try_rules_that_cannot_fire(holon):
    def tried_in_a_step(abstraction):
        runs = [holon.run(FIGURES, "--steps", steps, "--abstraction", abstraction) for steps in (170, 171)]
        return runs[1].summary["rules_tried"] - runs[0].summary["rules_tried"]

    assert (tried_in_a_step("off"), tried_in_a_step("on")) == (5 * 4, 2 * 4)


@pytest.mark.parametrize("ranks", [1, 3])
def test_figure_6_meta_agents_nest(holon, ranks):
    # D's edge passes the threshold by step 240 only if it kept the weight that it had before M formed.
    run = holon.run(FIGURES, "--steps", 240, ranks=ranks)
    m, _, _, n, e = run.agents()["parent"]
    metas = run.meta_agents()
    assert dict(zip(metas["id"], metas["parent"], strict=True)) == {m: n, n: 0}
    assert list(run.tops()) == [n, n, n, n, 0] and e == 0


@pytest.mark.parametrize(
    "arrival, away, joins", [(140, 0, True), (141, 0, False), (104, 6, True), (105, 6, False)]
)
def test_an_edge_gains_one_in_contact_and_loses_five_apart(holon, arrival, away, joins):
    weight = 240 - arrival + 1 - away - 5 * away
    assert (weight > 100) == joins
    assert (
        holon.run(FIGURES, "--steps", 240, arrival=arrival, away=away).agents()["parent"][3] != 0
    ) == joins


def test_confidence_is_the_mean_of_itself_and_the_share_that_passed(holon):
    model = FIGURES.replace("validate: false", "validate: true")
    run = holon.run(model, "--steps", 235, "--snapshot-every", 5)
    during = step_in_validation(run, share=0)
    assert run.series["subsumed"][during] == 3 and run.meta_agents(during)["confidence"] == [0.5]
    assert run.meta_agents(during + 5)["confidence"] == [0.75]


SCATTERING = """
parameters: {validate: true}
space: {size: [60, 60]}
time: {steps: 120}
contacts: false
types:
  cell:
    radius: 0.5
    state: {age: 0, home: position}
    rules: [{do: age += id}, {from: 41, do: random_walk(0.4)}]
start: [{lattice: 0.9, in: {circle: {at: [30, 30], radius: 4}}}]
observers:
  adhesion: {schedule: fixed, wait: 0, threshold: 30, learn_every: 35, validate_every: 20, validate: validate}
"""


@pytest.mark.parametrize("ranks", [1, 4])
def test_members_come_back_whole_when_a_meta_agent_stops_being_true(holon, ranks):
    run = holon.run(SCATTERING, ranks=ranks)
    agents, subsumed = run.agents(), run.series["subsumed"]
    assert subsumed[49] == len(agents["id"]) > 50 and subsumed[50] == 0 == subsumed[-1]
    assert list(agents["id"]) == list(range(1, len(agents["id"]) + 1))
    assert list(agents["age"]) == list(120 * agents["id"])


def test_without_validation_a_body_stays_rigid(holon):
    agents = holon.run(SCATTERING, validate="false").agents()
    now, then = (np.linalg.norm(p[:, None] - p, axis=2) for p in (agents["position"], agents["home"]))
    assert now == approx(then, abs=1e-5)
    assert np.abs(agents["position"] - agents["home"]).max() > 0.1


def test_the_children_of_a_broken_meta_agent_are_validated_at_once(holon):
    # Two pairs form, and are then joined by a bridge that wanders off once it is let out.
    run = holon.run(
        """
space: {size: [40, 40]}
time: {steps: 75}
contacts: false
types: {cell: {radius: 0.5, rules: [{from: 50, do: "move([0, 0.2 * id * id])"}]}}
start: [{add: {cell: 5}, set: {position: "[10 + 0.9 * id, 5 if id != 3 else 9]"}}]
events: [{at: 12, when: id == 3, do: "position = [12.7, 5]"}]
observers:
  adhesion: {schedule: fixed, wait: 0, threshold: 5, learn_every: 10, validate_for: 4, min_confidence: 0.5}
""",
        ranks=2,
    )
    count = run.series["meta_agents"]
    assert (count[10], count[20], count[53]) == (2, 3, 3)
    assert 0 < count[54] < 3 and count[57] == count[54] and count[58] == 0


def test_a_rod_most_of_a_periodic_box_long_turns_alike_on_eight_ranks(holon):
    model = f"""
space: {{size: 50, periodic: true}}
time: {{step: 0.1, steps: 205}}
contacts: false
types:
  bead:
    radius: 0.3
    rules: [{{from: 6, do: "push([0, 0.02 * (id - 41), 0] + [1, 0, 0.5])"}}]
start: [{{add: {{bead: 81}}, set: {{position: "[30 + 0.5 * id, 25, 25]"}}}}]
observers: {{adhesion: {{{QUICK}, validate: false}}}}
"""
    run = holon.run(model, ranks=8)
    assert run.checksum == holon.run(model).checksum and run.summary["spanning_meta_agents"] == 1
    # The torque turns it at 0.04 cos(angle), as it would a rod of beads without size.
    angle = 2 * np.arctan(np.tanh(0.04 * 20 / 2))
    along = 0.5 * np.arange(-40, 41)[:, None] * [np.cos(angle), np.sin(angle), 0]
    error = run.agents()["position"] - ([50.5 + 20, 25, 25 + 10] + along)
    assert np.abs((error + 25) % 50 - 25).max() < 0.03


def test_a_body_that_meets_itself_round_the_box_moves_without_turning(holon):
    model = f"""
space: {{size: [20, 20], periodic: true}}
time: {{step: 0.1, steps: 55}}
contacts: false
types: {{bead: {{radius: 0.3, rules: [{{from: 6, when: id == 3, do: "push([0, 40])"}}]}}}}
start: [{{add: {{bead: 40}}, set: {{position: "[0.5 * id, 5]"}}}}]
observers: {{adhesion: {{{QUICK}, validate: false}}}}
"""
    run = holon.run(model, ranks=3)
    assert run.agents()["position"][:, 1] == approx(10, abs=1e-4)
    assert run.checksum == holon.run(model).checksum


@pytest.mark.parametrize("dynamics", ["overdamped", "inertial"])
def test_a_body_diffuses_and_turns_as_its_members_would_together(holon, dynamics):
    run = holon.run(
        f"""
space: {{size: [900, 900], periodic: true}}
time: {{step: 0.02, steps: 305}}
motion: {{dynamics: {dynamics}, temperature: 0.002}}
contacts: false
types: {{bead: {{radius: 0.6, drag: 2, mass: 0.05}}}}
start:
  - add: {{bead: 4000}}
    set: {{position: "[5 + 18 * floor((id - 1) / 2 % 50) + id % 2, 5 + 18 * floor((id - 1) / 100)]"}}
observers: {{adhesion: {{{QUICK}, validate: false}}}}
""",
        "--snapshot-every",
        5 * 61,
    )
    assert run.summary["meta_agents"] == 2000
    before, after = (run.agents(step)["position"].reshape(-1, 2, 2) for step in (0, 305))
    assert np.var((after - before).mean(axis=1)) == approx(2 * 0.002 / 4 * 6.1, rel=0.08)
    link = after[:, 0] - after[:, 1]
    assert np.var(np.arctan2(link[:, 1], link[:, 0])) == approx(2 * 0.002 / (4 * 0.25) * 6.1, rel=0.12)


def test_members_are_sensed_and_hit_and_a_pinned_member_pins_its_body(holon):
    run = holon.run(
        f"""
space: {{size: [30, 30]}}
time: {{step: 0.01, steps: 600}}
contacts: {{stiffness: 20}}
types:
  brick:
    radius: 0.5
    cohesion: 2
    state: {{hit: false}}
    rules: [{{when: touching(ball), do: hit = true}}]
  ball:
    radius: 0.5
    abstract: false
    state: {{seen: 0}}
    rules: [{{do: "push([1, 0]); seen = count(brick within 1.5)"}}]
start:
  - {{add: {{brick: 5}}, set: {{position: "[15, 12.3 + 0.9 * id]", mass: 0 if id == 1 else 1}}}}
  - {{add: {{ball: 1}}, set: {{position: [10, 15]}}}}
observers: {{adhesion: {{{QUICK}, validate: false}}}}
measures: {{bound: count(brick where touching(brick))}}
""",
        ranks=2,
    )
    agents = run.agents()
    assert list(agents["parent"] != 0) == [True] * 5 + [False]
    assert agents["position"][:, 0] == approx([15] * 5 + [14.05], abs=1e-4)
    assert list(agents["hit"][:5]) == [0, 0, 1, 0, 0]
    assert agents["seen"][5] == 3 and run.measures["bound"] == 5


def test_members_that_grow_divide_or_die_leave_their_body(holon):
    run = holon.run(
        f"""
space: {{size: [30, 30]}}
time: {{steps: 9}}
contacts: false
types: {{cell: {{radius: 0.5}}}}
start: [{{add: {{cell: 7}}, set: {{position: "[10 + 0.9 * id if id < 6 else 14 + 0.9 * id, 15]"}}}}]
events:
  - {{at: 7, when: id == 1, do: radius = 0.6}}
  - {{at: 8, when: id == 2, do: divide()}}
  - {{at: 9, when: id == 3 or id == 7, do: remove()}}
observers: {{adhesion: {{{QUICK}}}}}
""",
        ranks=3,
    )
    assert list(run.series["subsumed"][4:]) == [0, 7, 7, 6, 5, 2]
    assert list(run.agents()["id"][run.tops() != 0]) == [4, 5]


def test_members_fire_rules_of_chance_as_often_as_free_agents(holon):
    run = holon.run(f"""
space: {{size: [50, 50]}}
time: {{steps: 205}}
contacts: false
types:
  cell:
    radius: 0.5
    state: {{active: position.x < 25, rare: 0, common: 0}}
    rules:
      - {{from: 6, when: active and chance(0.03), do: rare += 1}}
      - {{from: 6, when: chance(0.5), do: common += 1}}
start: [{{lattice: 0.9}}]
observers: {{adhesion: {{{QUICK}, validate: false}}}}
""")
    agents = run.agents()
    assert np.all(agents["parent"]) and not np.any(agents["rare"][agents["active"] == 0])
    for counts, chance in (agents["rare"][agents["active"] == 1], 0.03), (agents["common"], 0.5):
        assert counts.mean() == approx(200 * chance, rel=0.03)
        assert counts.var() == approx(200 * chance * (1 - chance), rel=0.12)


def test_a_wall_stops_a_body(holon):
    run = holon.run(f"""
space: {{size: [30, 30]}}
time: {{step: 0.01, steps: 400}}
contacts: false
walls: [{{outside: {{box: {{from: [20, -1], to: [22, 31]}}}}}}]
flows: [{{velocity: [5, 0]}}]
types: {{cell: {{radius: 0.5}}}}
start: [{{lattice: 0.9, in: {{box: {{from: [9, 9], to: [14, 14]}}}}}}]
observers: {{adhesion: {{{QUICK}, validate: false}}}}
""")
    assert run.summary["subsumed"] == run.summary["agents"]
    assert run.agents()["position"][:, 0].max() == approx(19.5, abs=0.06)


def test_a_body_pressed_against_a_thin_wall_stays_whole_through_validations(holon):
    run = holon.run(f"""
space: {{size: [20, 10]}}
time: {{step: 0.1, steps: 120}}
walls: [{{outside: {{box: {{from: [10, -5], to: [10.05, 15]}}}}}}]
flows: [{{velocity: [3, 0], from: 10}}]
types: {{cell: {{radius: 0.5, cohesion: 0.4}}}}
start: [{{add: {{cell: 2}}, set: {{position: "[5, 4 + 0.8 * id]"}}}}]
observers: {{adhesion: {{{QUICK}}}}}
measures: {{farthest: max(position.x)}}
""")
    assert run.series["farthest"].max() < 9.81 and np.all(run.series["subsumed"][5:] == 2)


def test_a_body_whose_members_coincide_moves_like_them(holon):
    run = holon.run(f"""
space: {{size: [10, 10], periodic: true}}
time: {{step: 0.01, steps: 40}}
contacts: false
flows: [{{velocity: [5, 0]}}]
types: {{cell: {{radius: 0.5}}}}
start: [{{add: {{cell: 2}}, set: {{position: [1, 1]}}}}]
observers: {{adhesion: {{{QUICK}}}}}
""")
    assert run.summary["subsumed"] == 2 and run.agents()["position"][:, 0] == approx(3, abs=1e-4)


def test_a_body_of_very_unlike_members_stays_as_calm_as_the_bath(holon):
    run = holon.run(f"""
space: {{size: [20, 20], periodic: true}}
time: {{step: 0.01, steps: 300}}
motion: {{dynamics: inertial, temperature: 0.001}}
contacts: false
types: {{heavy: {{radius: 0.5, mass: 0.1, drag: 0.1}}, light: {{radius: 0.5, mass: 0.01, drag: 6}}}}
start: [{{add: {{heavy: 1, light: 1}}, set: {{position: "[4 + 0.8 * id, 5]"}}}}]
observers: {{adhesion: {{{QUICK}, validate: false}}}}
measures: {{fastest: max(speed)}}
""")
    assert run.summary["subsumed"] == 2 and run.series["fastest"].max() < 6 * np.sqrt(0.001 / 0.01)


def test_a_body_that_outruns_its_contacts_blows_up_like_a_free_agent(holon):
    message = holon.refusal(f"""
space: {{size: [100, 10], periodic: true}}
time: {{step: 0.1, steps: 20}}
flows: [{{velocity: [300, 0], from: 10}}]
types: {{cell: {{radius: 0.5, cohesion: 0.4}}}}
start: [{{add: {{cell: 2}}, set: {{position: "[5, 4 + 0.8 * id]"}}}}]
observers: {{adhesion: {{{QUICK}}}}}
""")
    assert "blew up at step 10: forces moved an agent by 30 in one step" in message


def over_seeds(holon, seeds, abstraction, **parameters):
    flags = ["--abstraction", abstraction, "--snapshot-every", 0]
    runs = [
        holon.run("coagulation", "--seed", seed, *flags, **parameters).series for seed in range(1, seeds + 1)
    ]
    return {name: np.array([run[name] for run in runs]) for name in runs[0]}


def tolerance(on, off):
    """5% of the plain curve, or two standard errors of the difference."""
    error = np.sqrt((on.var(axis=0, ddof=1) + off.var(axis=0, ddof=1)) / len(on))
    return np.maximum(0.05 * off.mean(axis=0), 2 * error)


@pytest.mark.slow
def test_figure_12_the_clot_grows_as_without_abstraction(holon):
    on, off = over_seeds(holon, 20, "on"), over_seeds(holon, 20, "off")
    assert np.all(
        np.abs(on["clot"].mean(axis=0) - off["clot"].mean(axis=0)) <= tolerance(on["clot"], off["clot"])
    )
    assert on["clot"][:, -1].min() >= 30
    assert on["agents"][:, -1].mean() == approx(180, rel=0.15)
    assert on["subsumed"][:, -1].sum() >= on["agents"][:, -1].sum() / 3


@pytest.mark.slow
def test_figure_13_only_validation_lets_the_clot_dissolve(holon):
    off = over_seeds(holon, 20, "off", dissolve="true")["clot"]
    on = over_seeds(holon, 20, "on", dissolve="true")["clot"]
    blind = over_seeds(holon, 5, "on", dissolve="true", validate="false")["clot"]
    plain, validated = off.mean(axis=0), on.mean(axis=0)
    assert plain[1200] < 0.1 * plain[1000] and plain[-1] > plain[1000]
    # The observer needs one validation to notice, so for a while its clot lags by that long.
    assert np.all(validated[1000:1120] <= 1.1 * np.maximum.accumulate(plain[985:1105][::-1])[::-1] + 1)
    settled = np.r_[0:1000, 1120 : len(plain)]
    assert np.all(np.abs(validated - plain)[settled] <= tolerance(on, off)[settled] + 0.5)
    assert blind[:, 1200:1500].min() > 0.4 * plain[1000]
