"""A model and a seed give the same bits, however the run is carried out."""

from pathlib import Path

import numpy as np
import pytest
from conftest import assert_same_course
from moments import step_in_validation, step_when, with_every_row

EXAMPLES = sorted(path.stem for path in (Path(__file__).parents[2] / "examples").glob("*.yaml"))

# Small enough to be quick, and long enough for meta-agents to form.
SHORT = {
    "aggregation": ["--set", "agents=600", "--steps", 900],
    "ants": ["--set", "ants=400", "--steps", 45],
    "boids": ["--set", "agents=400", "--steps", 100],
    "bottleneck": ["--set", "agents=60", "--steps", 150],
    "circles": ["--set", "agents=600", "--steps", 30],
    "city": ["--set", "agents=600", "--set", "brawl_at=90", "--set", "detail=macro", "--steps", 230],
    "coagulation": ["--steps", 720],
    "epidemic": ["--steps", 150],
    "evacuation": ["--set", "agents=150", "--steps", 150],
    "flocking": ["--steps", 10],
    "hall": ["--steps", 30],
    "highway": ["--set", "flow=7000", "--steps", 1500],
    "museum": ["--steps", 100],
    "occlusion": ["--set", "platelets=1e7", "--set", "length=30", "--set", "diameter=12", "--steps", 120],
    "outbreak": ["--set", "agents=3000", "--set", "first_cases=0.01", "--steps", 50],
    "plaque": ["--set", "agents=900", "--set", "inoculation=1", "--steps", 2500],
    "predators": ["--set", "side=25", "--steps", 15],
    "ring": ["--steps", 900],
    "rumour": ["--set", "telling=5", "--set", "headway=12", "--steps", 150],
    "schelling": ["--set", "side=40", "--steps", 40],
    "segregation": ["--set", "scale=0.16", "--steps", 6],
    "spheres": ["--set", "cells=10"],
    "spheroid": ["--set", "agents=500", "--set", "uptake=2e7", "--set", "days=4", "--steps", 820],
    "stadium": ["--set", "agents=200", "--set", "announced_at=15", "--set", "jams_at=400", "--steps", 500],
    "subway": ["--set", "agents=1000", "--set", "alarm_at=400", "--set", "detail=macro", "--steps", 450],
    "sugarscape": ["--steps", 10],
    "thrombus": ["--set", "inflow=100", "--set", "strength=15", "--steps", 3100],
    "town": ["--set", "agents=500", "--set", "blocks=6", "--set", "blast_at=15", "--steps", 150],
    "vessel": [
        "--set",
        "agents=800",
        "--set",
        "size=0.9",
        "--set",
        "spacing=1.3",
        "--set",
        "secretion=0.2",
        "--steps",
        480,
    ],
    "wolf_sheep": ["--set", "scale=0.16", "--steps", 15],
}

CASES = [(example, SHORT[example]) for example in EXAMPLES] + [
    (example, [*SHORT[example], "--set", "detail=micro"]) for example in ("city", "subway")
]
every_case = pytest.mark.parametrize("example, flags", CASES, ids=[f"{a}-{b[-1]}" for a, b in CASES])

# Every feature at once.
MIXTURE = """
parameters: {skin: 0.3, rebalance: 20, pull: 3}
space: {size: [24, 16, 12], periodic: [true, false, true]}
time: {step: 0.01, steps: 240}
motion: {dynamics: DYNAMICS, temperature: 0.02}
contacts: {stiffness: 15, friction: 0.2}
regions:
  rock: {sphere: {at: [12, 3, 6], radius: 3}}
  spring: {box: {from: [1, 10, 1], to: [5, 15, 11]}}
  post: {union: [{sphere: {at: [23, 6, 1], radius: 2}}, {box: {from: [-1, 0, -1], to: [1, 6, 1]}}]}
walls: [{outside: rock}, {outside: post}]
flows: [{velocity: [4, -2, 0]}]
messages: {note: {carries: number}, toll: {carries: number, read: all}}
types:
  cell:
    radius: uniform(0.35, 0.6)
    mass: 0.1
    drag: 1
    cohesion: 3
    state: {fed: 0, marked: false}
    rules:
      - {until: 60, do: push(pull * mean(other.direction over cell within 2))}
      - {when: touching(rock) and chance(0.01), do: mass = 0}
      - {when: chance(0.0005), do: divide()}
      - {when: chance(0.0005), do: remove()}
      - {when: not marked and chance(0.002), do: [marked = true, spawn(food)]}
      - {when: marked, do: for cell touching do other.fed += 0.1 * fed + 0.01}
      - let: {meal: nearest(food within 1.5)}
        when: claim(meal)
        do: [remove(meal), fed += 1, radius += 0.01]
      - {every: {time: 0.075}, when: at_rate(1), do: "for cell touching do other.fed += elapsed"}
      - {when: chance(0.02), do: ["send(note to cell within 1.5, fed)", "send(toll to cell within 1.5, fed)"]}
      - {when: note.received, do: fed += 0.001 * (note.value + note.waiting + toll.sum)}
  food: {radius: 0.1, mass: 0.1, drag: 2, abstract: false, rules: [{do: diffuse(0.5)}]}
  lining:
    radius: 0.5
    mass: 0
    drag: 1
    state: {sore: false}
    rules:
      - {when: touching(cell) or touching(lining where other.sore), do: sore = chance(0.1)}
      - {when: sore and chance(0.0002), do: mass = 0.1}
      - {when: chance(0.00002), do: remove()}
start: [{add: {cell: 500}}, {lattice: 0.95, type: lining, in: {box: {from: [0, 14, 0], to: [24, 16, 12]}}}]
sources: [{every: 7, add: {food: 1.5}, in: spring}]
events: [{at: 30, set: {pull: 6}}, {every: 9, when: sin(40 * time) > 0, add: {food: 1}}]
observers:
  adhesion: {wait: 20, threshold: 20, learn_every: 15, validate_every: 20, validate_for: 6,
             schedule: SCHEDULE}
measures:
  feeding: mean(fed)
  on_rock: count(cell where attached_to(rock))
  largest: max(cluster_size())
output: {series_every: 10}
engine: {skin: skin, rebalance_every: rebalance, imbalance: 0}
"""

# And every feature of situated agents.
SITUATED = """
parameters: {skin: 0.3, rebalance: 20}
floors:
  low: {height: 0, plan: {box: {from: [0, 0], to: [24, 12]}}}
  high: {height: 3, plan: {box: {from: [0, 0], to: [24, 12]}}}
stairs: [{from: [8, 2], to: [13, 2], width: 2}]
time: {step: 0.1, steps: 300}
objects:
  door: {floor: low, shape: {box: {from: [18, 0], to: [18.2, 9]}}, state: {knocks: 0}}
  till: {floor: high, shape: {box: {from: [22, 5], to: [24, 7]}}, capacity: 2,
         queue: {from: [20, 6], to: [16, 6]}}
regions:
  homes: {floor: low, repeat: {box: {from: [0, 0], to: [2, 2]}}, times: [2, 2], every: [22, 10]}
lines: {middle: {floor: low, from: [6, 0], to: [6, 12]}}
stimuli: {cry: {visible: true, audible: {loudness: 70}, smellable: {for: 3, diffusion: 1.5}}}
messages: {news: {carries: number}, call: {priority: 1, carries: vector}}
inbox: 2
types:
  person:
    state: {team: floor(uniform(0, 9)), mood: 0}
    walks: {speed: uniform(1, 2)}
    senses: {vision: {range: 4}, hearing: true, smell: true, memory: 2}
    goals:
      - {when: team == 0, plan: [queue: till, {use: till, for: 1}, close: door]}
      - {when: team == 1, repeat: true, plan: {follow: person, until: chance(0.02)}}
      - {when: team == 2, repeat: true, plan: [{go_to: homes, choose: any}, open: door]}
      - plan: [go_to: homes, wait: exponential(2), do: remove()]
    reactions:
      - {when: cry.seen and cry.heard, plan: [wait: 1, do: send(call to person with team == team, position)]}
      - {when: call.received and chance(0.3), plan: {go_to: call.value, until: chance(0.1)}}
    rules:
      - {when: chance(0.001), do: [emit(cry), door.knocks += mood, door.open = not door.open]}
      - {when: chance(0.05), do: [send(news to person in sight, cry.smell), send(news to id + 1, mood)]}
      - do: mood += news.value + count(person in sight where other.cry.known or other.walk.arrived)
start: [{add: {person: 200}}]
sources: [{add: {person: 0.2}}]
measures: {knocks: door.knocks, crossed: middle.count, smelt: count(cry.smelt), users: count(using(till))}
engine: {skin: skin, rebalance_every: rebalance, imbalance: 0}
"""

# Groups on the adaptive schedule, which a shock breaks up for a while.
ESTIMATING = """
seed: 2
parameters: {skin: 0.3, rebalance: 20}
space: {size: [40, 20], periodic: [true, false]}
contacts: false
time: {steps: 260}
types:
  deer:
    state: {x: "uniform(1, 2)", y: 0, mood: position.x / 40, side: 1}
    rules:
      - do: move([0.03, 0])
      - {when: chance(0.0005), do: side = -side}
      - {when: chance(0.00005), do: remove()}
      - {when: chance(0.00005), do: spawn(deer)}
      - {from: 40, until: 125, do: ["mood += normal(0, 0.1)", "x += uniform(0, 0.1)"]}
processes:
  think: {rules: [do: [x += 0.002 * sin(step / 9), y += x ^ 1.3 + x ^ -0.4 + (x + side / 2) ^ 0.7]]}
  herd: {rules: [do: mood += 0.001 * (mean(other.mood over deer within 7) - mood)]}
observers: {sharing: {interest: [{near: [10, 10], within: 2, from: 50}]}}
start: [{add: {deer: 900}}]
measures: {ys: sum(y), moods: sum(mood)}
output: {series_every: 10}
engine: {skin: skin, rebalance_every: rebalance, imbalance: 0}
"""

# And every feature of groups on the fixed one.
SHARING = """
parameters: {skin: 0.3, rebalance: 20, walking: 3}
floor: {difference: [{box: {from: [0, 0], to: [36, 18]}}, {box: {from: [16, 6], to: [20, 12]}}]}
time: {step: 0.1, steps: 300}
objects:
  till: {shape: {box: {from: [34, 8], to: [36, 10]}}, capacity: 2, queue: {from: [32, 9], to: [26, 9]},
         state: {tips: 0}}
regions:
  homes: {repeat: {box: {from: [0, 0], to: [4, 4]}}, times: [2, 2], every: [32, 14]}
  stage: {box: {from: [8, 8], to: [10, 10]}}
stimuli: {cry: {audible: {loudness: 65}}}
messages: {news: {carries: number}}
types:
  person:
    state: {mood: uniform(0, 1), cash: uniform(1, 9), fear: 0, hope: uniform(0, 1), wit: uniform(0, 1),
            lean: "[normal(0, 1), 0]", team: floor(uniform(0, 2)), ill: chance(0.1), crowd: 0}
    walks: {speed: uniform(1, 2)}
    senses: {vision: {range: 3}, hearing: true, memory: 2}
    drives:
      roam: {urge: 1, plan: [{go_to: homes, choose: any}, wait: exponential(1)]}
      buy: {urge: 1.2 * mood, plan: [queue: till, {use: till, for: 1}, do: [mood = 0, cash -= 1]]}
      quit: {urge: 4 * fear, plan: [go_to: homes, do: remove()]}
    reactions: [{when: news.received and news.value > 0.9, plan: [wait: 0.5]}]
    rules:
      - {when: chance(0.0002), do: emit(cry)}
      - {when: chance(0.002), do: [team = 1 - team, wit += 0.1]}
processes:
  look: {threshold: walking, rules: [do: crowd = count(person in sight where other.mood > 0.5)]}
  feel:
    threshold: 1
    rules:
      - do: [mood += 0.0002 * crowd * wit, fear += 0.02 * ((1 if cry.heard else 0) - fear), lean *= 0.99,
             cash += 0.01 * (team + hope), hope -= 0.001 if ill else 0]
      - {when: chance(0.003), do: [till.tips += cash, send(news to person within 2, mood)]}
      - {when: chance(0.003), do: for person within 1 do other.hope += 0.01}
      - {when: chance(0.0003), do: spawn(person)}
  decide: {threshold: 1, includes: drives}
  plan: {threshold: 2, includes: plans}
  walk: {threshold: walking, includes: walking}
observers:
  sharing:
    schedule: fixed
    every: 7
    distance: 5
    largest: 9
    classes:
      moods: {of: [mood, lean], difference: 2}
      wealth: {of: cash, by: sum}
      worst: {of: [fear, ill], by: max}
      least: {of: hope, by: min}
      middle: {of: wit, by: median}
      sides: {of: team, by: same}
    interest: [{near: cry, within: 3, fade: 2}, {near: stage, within: 1, from: 100}]
start: [{add: {person: 250}}]
sources: [{add: {person: 0.2}}]
measures: {tips: till.tips, uses: till.uses, cash: sum(cash), afraid: max(fear)}
engine: {skin: skin, rebalance_every: rebalance, imbalance: 0}
"""

# And every feature of living matter.
LIVING = """
parameters: {skin: 0.3, rebalance: 20, bath: 1}
space: {size: [27, 18, 10], periodic: [true, false, true]}
time: {step: 0.01, steps: 240}
contacts: {stiffness: 15}
regions:
  rock: {sphere: {at: [12, 3, 5], radius: 3}}
  spring: {box: {from: [1, 10, 1], to: [5, 15, 8]}}
  cyst: {sphere: {at: [22, 12, 5], radius: 1.5}}
walls: [{outside: rock}, {outside: cyst, except: {sphere: {at: [22, 13.5, 5], radius: 0.4}}}]
flows: [{velocity: [2, -1, 0]}]
lineage: true
substances:
  food: {diffusion: 300, spacing: 1.1, boundary: {y_max: bath}, fixed: [{in: spring, value: 2}], every: 4}
  waste: {diffusion: 5, decay: 0.5, spacing: 0.7, start: 0.1}
  toxin: {diffusion: 0, spacing: 1.1, every: 4}
reactions:
  - {equation: 2 food <-> toxin, k: [1, 1]}
  - {equation: toxin ->, rate: 1e3 * toxin / (0.1 + toxin), in: spring}
bonds:
  glue: {stiffness: 10, strength: 2, most: 4}
  rope: {stiffness: 3, strength: 1.5, length: 1.4, most: 1}
types:
  cell:
    radius: uniform(0.35, 0.6)
    drag: 1
    state: {felt: 0}
    rules:
      - do: ["absorb(food, 3 * food)", "secrete(waste, 0.1 * food)", push(-gradient(waste))]
      - do: absorb(toxin, toxin, into = felt)
      - {when: chance(0.003), do: grow(10 * food)}
      - {when: chance(0.0005), do: divide()}
      - {when: chance(0.0005), do: remove()}
      - {when: chance(0.05), do: "for cell touching do bond(glue, other)"}
      - {when: chance(0.003), do: "bond(rope, any_one(cell within 2))"}
      - {when: "near(rock, 1)", do: "bond(glue, rock)"}
      - {when: chance(0.001), do: [unbond(glue), unbond(rope)]}
      - {every: 5, do: felt += amount(waste) * sum(other.food + other.glue.count over cell within 1.5)}
  lining:
    radius: 0.5
    mass: 0
    drag: 1
    rules:
      - {every: 20, do: "absorb(food, food)"}
      - {when: waste > 0.1 and chance(0.0001), do: grow(10)}
      - {when: chance(0.001), do: "for cell touching do bond(glue, other)"}
start: [{add: {cell: 600}}, {lattice: 0.95, type: lining, in: {box: {from: [0, 15, 0], to: [27, 18, 10]}}}]
sources: [{every: 9, add: {cell: 1}, in: spring}]
events: [{at: 30, set: {bath: 3}}]
observers:
  adhesion: {wait: 20, threshold: 20, learn_every: 15, validate_every: 20, validate_for: 6,
             schedule: SCHEDULE}
measures:
  feeling: mean(felt)
  fed: mean(food)
  on_rock: count(cell where attached_to(rock))
  anchored: count(glue.anchored)
  broken: sum(glue.broken) * sum(rope.broken)
  daughters: count(lineage.mother > 0)
output: {series_every: 10}
engine: {skin: skin, rebalance_every: rebalance, imbalance: 0}
"""


# A pulse, a lull and a steady flow in turn, past a clot of pinned and bonded cells that releases a substance.
FLOWING = """
parameters: {skin: 0.3, rebalance: 20}
space: {size: [24, 11, 9], periodic: [false, false, true]}
time: {step: 0.01, steps: 200}
contacts: {stiffness: 20}
regions:
  post: {cylinder: {from: [9, 3, 0], to: [9, 3, 9], radius: 2}}
walls: [{outside: post}]
fluid:
  viscosity: 300
  density: 0.0004
  spacing: 1
  openings:
    inlet:
      in: {box: {from: [-1, -1, 0], to: [1, 12, 9]}}
      flow_rate: 600 + (300 * sin(30 * time) if step < 30 else 0)
    outlet: {in: {box: {from: [23, -1, 0], to: [25, 12, 9]}}, pressure: 2}
substances: {signal: {diffusion: 3, boundary: {inlet: 0.1}}}
bonds: {glue: {stiffness: 20, strength: 8}}
types:
  cell:
    radius: 0.5
    state: {dose: 0}
    rules:
      - {do: dose += dt * (fluid.shear_rate + fluid.pressure + signal + outlet.flow_rate / 600)}
      - {when: distance_to(post) < 1.2 and step % 50 == 1, do: mass = 0}
      - {when: fluid.blocks, every: 10, do: ["for cell touching do bond(glue, other)", "secrete(signal, 5)"]}
      - {when: mass == 0 and length(fluid.force) > 5 and chance(0.01), do: mass = 1}
start: [{add: {cell: 400}}, {add: {cell: 40}, in: {sphere: {at: [16, 8, 4], radius: 2}}, set: {mass: 0}}]
sources: [{through: inlet, concentration: {cell: 0.2}}]
observers: {adhesion: {}}
measures:
  drop: inlet.pressure - outlet.pressure
  load: fluid.force_on(post).x + sum(fluid.force.x)
  bonded: count(fluid.blocks and mass > 0)
  signalled: amount(signal)
output: {series_every: 10}
engine: {skin: skin, rebalance_every: rebalance, imbalance: 0}
"""

# Labels, look-ups, draws, arrivals and households, in bodies too.
DATA = """
categories: {stage: [well, ill, done], policy: [open, shut]}
globals: {policy: open}
tables:
  homes: {header: [young, old, share], rows: [[0, 1, 3], [2, 2, 2], [4, 1, 1]]}
  risk: {header: [stage, age, p], rows: [[well, 0, 0.05], [well, 40, 0.2], [ill, 0, 0.1]], missing: 0}
  season: {header: [day, rate], rows: [[0, 9], [60, 0]], interpolate: day}
space: {size: [24, 24]}
time: {steps: 60}
types:
  person:
    radius: 0.5
    mass: 0
    state: {home: 0, age: lognormal(3, 0.5), stage: one_of(well weight 30, ill weight 1), load: 0}
    rules:
      - when: stage == well and policy == open and touching(person where other.stage == ill)
        do: stage = ill if chance(risk.p(stage, age)) else well
      - {when: stage == ill and chance(risk.p(stage, age)), do: stage = done}
      - {when: stage != well, do: "load += binomial(poisson(age), 0.3) + gamma(age / 30, 2)"}
start:
  add: {person: 700}
  draw: {from: homes, counts: {young: 5, old: 50}, weight: share}
  set: {home: drawn.group, age: drawn.column + one_of(homes.young)}
sources: [{rate: season.rate(time), arrivals: poisson}]
events: [{every: 7, set: {policy: one_of(open weight 3, shut weight 1)}}]
observers: {adhesion: {}}
measures: {ill: count(stage == ill), done: count(stage == done), loads: sum(load), homes: sum(home)}
"""


SOCIETY = """
parameters: {skin: 0.3, rebalance: 20}
space: {size: [30, 30], periodic: true}
time: {steps: 30}
engine: {skin: skin, rebalance_every: rebalance, imbalance: 0}
types:
  person:
    radius: 0.3
    state: {home: "floor(uniform(-9, 90))", ill: chance(0.1), money: exponential(1), rank: 0}
    rules:
      - do: random_walk(0.1)
      - do: rank = count(person anywhere where other.money > money) + count(person within 2)
      - {when: chance(0.05 * count(person with same home where other.ill)), do: ill = true}
      - {when: ill, do: for person with same home do transfer(0.1 of money from other)}
      - let: {partner: any_one(person anywhere where other.ill != ill)}
        when: chance(0.3) and react(partner)
        do: [transfer(mean(other.money over person with same home) of money to partner), ill = false]
      - {every: 7, when: chance(0.1), do: home = any_one(person anywhere).home}
      - {when: chance(0.01), do: "spawn(person, home = home)"}
      - {when: chance(0.01), do: remove(any_one(person with same home))}
start: [{add: {person: 400}}]
measures: {sick: count(ill), poorest: mean(min(other.money over person anywhere) over person)}
"""


def assert_same(run, other):
    assert_same_course(run, other)
    for group in "agents", "meta_agents":
        np.testing.assert_equal(run.table(group), other.table(group))


def run_in_pieces(holon, model, stops, whole, last_ranks):
    """Each stop is a step, and the ranks that run up to it."""
    pieces = holon.folder / "pieces"
    for steps, ranks in stops:
        holon.run(model, "--resume", "--steps", steps, ranks=ranks, out=pieces)
    return holon.run(model, "--resume", *whole.as_far, ranks=last_ranks, out=pieces)


def stops_among_bodies(holon, model, schedule):
    """An early step with bodies, a later one, and a third: in a validation, or before the first body."""
    snapshots = 3 if schedule == "fixed" else 0
    run = holon.run(with_every_row(model), "--snapshot-every", snapshots)
    subsumed = run.series["subsumed"]
    stops = [step_when(run, subsumed > 100, "there are bodies", share) for share in (0.05, 0.8)]
    if schedule == "fixed":
        return sorted([*stops, step_in_validation(run)])
    return [step_when(run, subsumed.cumsum() == 0, "the observer has yet to make a body"), *stops]


@pytest.mark.slow
@every_case
def test_every_example_has_one_answer(holon, example, flags):
    one = holon.run(example, *flags)
    spread = [holon.run(example, *flags, ranks=ranks) for ranks in (2, 3, 7)]
    for run in [*spread, holon.run(example, *flags, env={"HOLON_SIMD": "portable"})]:
        assert_same(run, one)
    if one.summary["abstraction"]:
        assert any(run.summary["spanning_meta_agents"] > 0 for run in spread)
    assert holon.run(example, *flags, "--seed", 2).checksum != one.checksum

    # A late step, and one with many agents in meta-agents if there is one.
    series, steps = one.series, one.summary["steps"]
    merit = series["step"] * series["subsumed"] * (series["step"] < 0.95 * steps)
    stop = int(series["step"][merit.argmax()] if merit.any() else steps * 2 // 3) + 1
    first = holon.run(example, *flags, "--steps", stop, ranks=3)
    assert bool(first.summary["subsumed"]) == one.summary["abstraction"]
    assert_same(holon.run(example, *flags, "--resume", *one.as_far, ranks=2, out=first.folder), one)


@pytest.mark.parametrize("example", EXAMPLES)
def test_every_example_runs(holon, example):
    assert holon.run(example, *SHORT[example]).summary["agents"] > 0


@pytest.mark.parametrize(
    "dynamics, schedule",
    [("overdamped", "adaptive"), pytest.param("inertial", "fixed", marks=pytest.mark.slow)],
)
def test_ranks_skin_vector_width_output_and_restarts_change_nothing(holon, dynamics, schedule):
    model = MIXTURE.replace("DYNAMICS", dynamics).replace("SCHEDULE", schedule)
    one = holon.run(model)
    assert one.series["subsumed"].max() > 100 and (
        schedule == "adaptive" or np.any(one.meta_agents()["parent"])
    )
    assert_same(holon.run(model, ranks=2, skin=0, rebalance=0), one)
    assert_same(holon.run(model, "--snapshot-every", 50, ranks=3, skin=1.5, rebalance=3), one)
    assert_same(holon.run(model, ranks=7), one)
    assert_same(holon.run(model, "--checkpoint-every", 1 if dynamics == "inertial" else 0), one)
    stops = zip(stops_among_bodies(holon, model, schedule), (3, 1, 2), strict=True)
    assert_same(run_in_pieces(holon, model, stops, one, last_ranks=4), one)
    for kernels in ("portable", "avx2"):
        assert_same(holon.run(model, env={"HOLON_SIMD": kernels}), one)


def test_nothing_changes_what_situated_agents_do(holon):
    one = holon.run(SITUATED)
    assert all(one.series[name].max() > 0 for name in one.measures)
    assert_same(holon.run(SITUATED, ranks=2, skin=0, rebalance=0, env={"HOLON_SIMD": "avx2"}), one)
    assert_same(holon.run(SITUATED, ranks=3, skin=1.5, rebalance=3, env={"HOLON_SIMD": "portable"}), one)
    is_busy = (one.series["users"] > 0) & (one.series["smelt"] > 0)
    stops = [
        (step_when(one, is_busy, "the till is in use and a smell spreads", share), ranks)
        for share, ranks in ((0.15, 7), (0.5, 1), (0.85, 2))
    ]
    assert_same(run_in_pieces(holon, SITUATED, stops, one, last_ranks=3), one)


@pytest.mark.parametrize("schedule", ["adaptive", pytest.param("fixed", marks=pytest.mark.slow)])
def test_nothing_changes_what_living_matter_does(holon, schedule):
    model = LIVING.replace("SCHEDULE", schedule)
    one = holon.run(model)
    assert all(one.series[name].max() > 0 for name in one.measures) and one.summary["subsumed"] > 100
    assert_same(holon.run(model, ranks=2, skin=0, rebalance=0, env={"HOLON_SIMD": "avx2"}), one)
    assert_same(holon.run(model, ranks=3, skin=3, rebalance=3, env={"HOLON_SIMD": "portable"}), one)
    stops = zip(stops_among_bodies(holon, model, schedule), (7, 1, 2), strict=True)
    assert_same(run_in_pieces(holon, model, stops, one, last_ranks=3), one)


@pytest.mark.slow
def test_nothing_changes_what_a_fluid_does(holon):
    one = holon.run(FLOWING)
    assert all(one.series[name].max() > 0 for name in one.measures) and one.series["subsumed"].max() > 5
    assert one.summary["fluid"]["solves"] > 3
    assert_same(holon.run(FLOWING, ranks=2, skin=0, rebalance=0, env={"HOLON_SIMD": "avx2"}), one)
    assert_same(holon.run(FLOWING, ranks=3, skin=1.5, rebalance=3, env={"HOLON_SIMD": "portable"}), one)
    assert_same(run_in_pieces(holon, FLOWING, [(17, 4), (40, 1), (170, 2)], one, last_ranks=3), one)


def test_nothing_changes_what_groups_by_key_do(holon):
    one = holon.run(SOCIETY)
    assert_same(holon.run(SOCIETY, ranks=3, skin=1.5, rebalance=3, env={"HOLON_SIMD": "portable"}), one)
    assert_same(run_in_pieces(holon, SOCIETY, [(7, 4), (16, 1)], one, last_ranks=2), one)


def test_nothing_changes_what_groups_estimate(holon):
    one = holon.run(ESTIMATING)
    evidence = one.summary["evidence"]["sharing"]
    assert all(cause["agents"] > 0 for cause in evidence["causes"].values()), evidence
    assert one.summary["subsumed"] > 500
    spread = holon.run(ESTIMATING, ranks=3, skin=1.5, rebalance=3, env={"HOLON_SIMD": "portable"})
    course = holon.run(with_every_row(ESTIMATING))
    # How often groups have come or gone so far.
    turns = np.diff(course.series["subsumed"] > 0, prepend=False).cumsum()
    phases = {
        "the first trial is on": 2,
        "there are groups": 7,
        "the observer rests": 1,
        "groups are back": 2,
    }
    stops = [
        (step_when(course, turns == turn, what), ranks) for turn, (what, ranks) in enumerate(phases.items())
    ]
    pieces = run_in_pieces(holon, ESTIMATING, stops, one, last_ranks=3)
    for run in spread, pieces:
        assert_same(run, one)
        assert run.summary["evidence"] == one.summary["evidence"]


@pytest.mark.slow
def test_nothing_changes_what_groups_do(holon):
    one = holon.run(SHARING)
    assert all(one.series[name].max() > 0 for name in one.measures) and one.summary["subsumed"] > 25
    assert_same(holon.run(SHARING, ranks=2, skin=0, rebalance=0, env={"HOLON_SIMD": "avx2"}), one)
    assert_same(holon.run(SHARING, "--snapshot-every", 11, ranks=3, skin=1.5, rebalance=3), one)
    has_groups, uses = one.series["subsumed"] > 50, one.series["uses"]
    stops = [
        (step_when(one, has_groups & (uses == 0), "groups are on their way", share=0.25), 7),
        (step_when(one, has_groups & (uses == 0), "groups are on their way", share=0.8), 1),
        (step_when(one, has_groups & (uses > 0), "there are groups, and the till has been used"), 2),
    ]
    assert_same(run_in_pieces(holon, SHARING, stops, one, last_ranks=3), one)


def test_data_has_one_answer(holon):
    model = holon.model(DATA)
    one = holon.run(model)
    assert one.series["subsumed"].max() > 100 and one.measures["done"] > 50
    assert_same(holon.run(model, ranks=3, env={"HOLON_SIMD": "portable"}), one)
    assert_same(run_in_pieces(holon, model, [(25, 2)], one, last_ranks=1), one)
    assert holon.run(model, "--abstraction", "off").measures == one.measures


GOVERNED = """
    parameters: {skin: 0.3, rebalance: 20, beta: 0.6}
    space: {size: [40, 40], periodic: true}
    time: {steps: 40}
    globals: {locked: false, fund: 0, mood: normal(0, 1)}
    types:
      person:
        radius: 0.3
        state: {ill: chance(0.02), wealth: exponential(1) if step == 0 else typical}
        rules:
          - {when: not locked, do: random_walk(0.3)}
          - {when: any(person within 1.5 where other.ill) and chance(beta), do: ill = true}
          - {when: ill and chance(0.3), do: [ill = false, wealth *= 0.9, fund += 0.1 * wealth]}
          - {when: chance(0.01), do: mood = wealth - typical}
    start: [{add: {person: 1200}}]
    sources: [{add: {person: 0.01 * fund}}]
    events:
      - {when: share > 0.1, delay: 4, lasts: 8, set: {beta: 0.02, locked: true}}
      - {when: chance(0.2), set: {fund: fund * uniform(0.5, 1)}}
    measures:
      share: mean(ill)
      typical: median(wealth)
      unequal: gini(wealth)
      locked: locked
      wealths: {histogram: wealth, bins: [0, 0.5, 1, 2, infinity], by: ill}
    engine: {skin: skin, rebalance_every: rebalance, imbalance: 0}
"""


def test_nothing_changes_what_policies_do(holon):
    one = holon.run(GOVERNED)
    locked = step_when(one, one.series["locked"] > 0, "there is a lockdown", share=0)
    assert one.summary["agents"] > 1200
    assert_same(holon.run(GOVERNED, ranks=3, skin=1.5, rebalance=3, env={"HOLON_SIMD": "portable"}), one)
    assert_same(run_in_pieces(holon, GOVERNED, [(locked - 2, 2), (locked + 3, 1)], one, last_ranks=2), one)


def with_far_partners(model):
    """Each agent's partners are anywhere, so ranks have ghosts that are far from their own agents."""
    measure = "afar: sum(sum(other.position.x over agent linked by far))"
    model = model.replace("measures:\n", f"measures:\n  {measure}\n").replace(
        "measures: {", f"measures: {{{measure}, "
    )
    return (
        model.replace("DYNAMICS", "overdamped").replace("SCHEDULE", "adaptive")
        + "links: {far: {start: {random: {degree: 2}}}}\n"
    )


@pytest.mark.slow
@pytest.mark.parametrize("model", [MIXTURE, ESTIMATING, SHARING], ids=["bodies", "estimates", "groups"])
def test_ghosts_from_far_away_upset_no_meta_agent(holon, model):
    one = holon.run(with_far_partners(model))
    assert one.series["subsumed"].max() > 25 and one.measures["afar"] != 0
    assert_same(holon.run(with_far_partners(model), ranks=4, env={"HOLON_VALIDATE": "1"}), one)


NETWORKED = """
space: {size: [40, 40], periodic: true}
time: {step: 0.1, steps: 120}
categories: {tone: [warm, cold]}
links:
  friend: {state: {trust: "uniform(0, 1)", mood: "one_of(warm, cold)"}, start: {scale_free: {degree: 4}}}
  follows: {directed: true, start: {random: {degree: 1}}}
types:
  stone:
    radius: 0.55
    mass: 0
    state: {heat: 0, warm_friends: 0}
    rules:
      - do: heat = mean(link.trust * other.heat over agent linked by friend) + 0.01 * follows.in_count
      - do: warm_friends = count(agent linked by friend where link.mood == warm)
  walker:
    state: {heat: "uniform(0, 1)"}
    rules:
      - do: [random_walk(0.5), move(0.1 * mean(other.direction over agent linked by follows.out))]
      - do: for agent linked by friend where chance(0.1)
          do {link.trust *= 0.9; link.mood = one_of(warm, cold)}
      - {when: chance(0.05), do: "link(friend, any_one(walker within 3), trust = 1)"}
      - {when: chance(0.05), do: "link(follows, any_one(agent linked by friend))"}
      - let: {rival: any_one(walker linked by friend where link.trust < 0.3)}
        when: claim(rival)
        do: ["unlink(friend, rival)", rival.heat += 1]
      - {when: chance(0.005), do: [divide(), "link(friend, child)"]}
      - {when: chance(0.005), do: remove()}
start:
  - {lattice: 1, type: stone, in: {box: {from: [5, 5], to: [25, 20]}}}
  - {add: {walker: 200}}
observers: {adhesion: {}}
measures:
  heats: sum(heat)
  warmth: sum(warm_friends)
  trust: sum(link.trust over friend)
  arcs: count(follows)
engine: {rebalance_every: 20, imbalance: 0}
"""


def test_networks_have_one_answer(holon):
    model = holon.model(NETWORKED)
    one = holon.run(model)
    assert one.series["subsumed"].max() > 100
    assert_same(holon.run(model, ranks=3, env={"HOLON_SIMD": "portable"}), one)
    assert_same(run_in_pieces(holon, model, [(50, 2)], one, last_ranks=1), one)
    assert holon.run(model, "--abstraction", "off").measures == one.measures
