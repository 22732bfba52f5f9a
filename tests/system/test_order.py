"""Agents that take turns, against plain loops."""

import itertools
from types import SimpleNamespace

import numpy as np
import pytest
from scipy import stats

SIDE = 24

# Every number is whole, so that a loop can follow it exactly. Grazers look around after they have moved.
PASTURE = """
space: {size: [24, 24], periodic: true}
time: {steps: 6}
order: {grazer: fixed, hunter: fixed}
types:
  grazer:
    state: {tag: 0, food: 0}
    rules:
      - do: ["move([(tag + food) % 5 - 2, (tag + step) % 3 - 1])", food += 1]
      - do: food += sum(other.food % 3 over grazer within 2.5)
      - {when: food % 4 == 0, do: for grazer within 1.5 do other.food += food % 7}
      - when: food > 20
        do: [food = 0, "spawn(grazer, tag = 3 * tag + step, food = food % 5)"]
      - {when: count(grazer within 1.5) > 3, do: remove()}
      - do: tag += 1
  hunter:
    state: {tag: 0, food: 0}
    rules:
      - do: "move([7 if step == 4 else 1, tag % 3 - 1])"
      - when: any(grazer within 1.5)
        do: food += min(other.tag over grazer within 1.5)
      - {when: food % 2 == 1, do: for grazer within 1 do remove(other)}
      - {when: food % 5 == 1, do: "for grazer within 2 do other.position += [3, 0]"}
start:
  - {add: {grazer: 130, hunter: 30}, set: {tag: id, position: "[floor(position.x), floor(position.y)]"}}
output: {snapshot_every: 1}
"""


def animals(run, step):
    table = run.agents(step)
    return [
        SimpleNamespace(hunts=bool(kind), x=round(x), y=round(y), tag=int(tag), food=int(food), alive=True)
        for kind, (x, y, *_), tag, food in zip(
            table["type"], table["position"], table["tag"], table["food"], strict=True
        )
    ]


def step_pasture(herd, step):
    def move(animal, dx, dy):
        animal.x, animal.y = (animal.x + dx) % SIDE, (animal.y + dy) % SIDE

    def grazers(animal, reach):
        def gap(a, b):
            return min((a - b) % SIDE, (b - a) % SIDE)

        return [
            other
            for other in herd
            if other.alive and not other.hunts and other is not animal
            if gap(other.x, animal.x) ** 2 + gap(other.y, animal.y) ** 2 <= reach**2
        ]

    for one in [animal for animal in herd if not animal.hunts]:
        move(one, (one.tag + one.food) % 5 - 2, (one.tag + step) % 3 - 1)
        one.food += 1
        one.food += sum(other.food % 3 for other in grazers(one, 2.5))
        for other in grazers(one, 1.5) if one.food % 4 == 0 else []:
            other.food += one.food % 7
        if one.food > 20:
            herd.append(SimpleNamespace(**vars(one) | {"tag": 3 * one.tag + step, "food": one.food % 5}))
            one.food = 0
        one.alive = len(grazers(one, 1.5)) <= 3
        one.tag += 1
    for one in [animal for animal in herd if animal.hunts]:
        move(one, 7 if step == 4 else 1, one.tag % 3 - 1)
        one.food += min((other.tag for other in grazers(one, 1.5)), default=0)
        for other in grazers(one, 1) if one.food % 2 == 1 else []:
            other.alive = False
        for other in grazers(one, 2) if one.food % 5 == 1 else []:
            move(other, 3, 0)
    return [animal for animal in herd if animal.alive]


def census(herd):
    return sorted((a.hunts, a.x % SIDE, a.y % SIDE, a.tag, a.food) for a in herd)


def test_turns_give_the_result_of_the_serial_loop(holon):
    run = holon.run(PASTURE, ranks=3)
    for step in range(1, 7):
        assert census(animals(run, step)) == census(step_pasture(animals(run, step - 1), step))
    assert np.any(run.agents()["id"] > 2**52) and not set(range(1, 131)) <= set(run.agents()["id"])
    assert holon.run(PASTURE).checksum == run.checksum


def test_each_order_of_turns_is_equally_likely(holon):
    run = holon.run("""
        space: {size: [1, 1]}
        time: {steps: 1200}
        order: random
        types:
          player:
            state: {played: 0, place: 0}
            rules: [do: [played = step, place = count(player within 2 where other.played == step)]]
        start: [add: {player: 4}]
        measures: {code: sum(place * 4 ^ (id - 1))}
        """)
    codes = [sum(place * 4**i for i, place in enumerate(order)) for order in itertools.permutations(range(4))]
    counts = [np.count_nonzero(run.series["code"][1:] == code) for code in codes]
    assert sum(counts) == 1200 and stats.chisquare(counts).pvalue > 0.001


def flock(position, heading, steps, side, random):
    for _ in range(steps):
        for bird in random.permutation(len(position)):
            offsets = (position - position[bird] + side / 2) % side - side / 2
            distances = np.hypot(*offsets.T)
            seen = distances <= 15
            seen[bird] = False
            steering = (
                0.03 * offsets[seen].sum(0)
                + 0.05 * heading[seen].sum(0)
                - 0.015 * offsets[seen & (distances < 1)].sum(0)
            )
            ahead = heading[bird] + steering / max(seen.sum(), 1)
            heading[bird] = ahead / np.hypot(*ahead)
            position[bird] = (position[bird] + heading[bird]) % side
    return position, heading


def test_flocking_follows_a_serial_loop_in_the_order_of_ids(holon):
    text = holon.model("flocking").read_text().replace("order: random", "order: fixed")
    run = holon.run(text, "--steps", 5, "--snapshot-every", 5, ranks=2)
    start, end = run.agents(0), run.agents(5)
    in_order = SimpleNamespace(permutation=range)
    position, heading = flock(start["position"][:, :2], start["heading"][:, :2], 5, 150, in_order)
    assert np.allclose(end["heading"][:, :2], heading, atol=1e-6)
    assert np.allclose((end["position"][:, :2] - position + 75) % 150, 75, atol=1e-5)
    assert np.allclose(end["velocity"][:, :2], heading, atol=1e-5)


@pytest.mark.slow
def test_flocking_agrees_over_seeds_with_a_serial_loop(holon):
    def flockmates(seed):
        random = np.random.default_rng(seed)
        angles = random.uniform(0, 2 * np.pi, 100)
        heading = np.column_stack([np.cos(angles), np.sin(angles)])
        position, _ = flock(random.uniform(0, 75, (100, 2)), heading, 40, 75, random)
        offsets = (position[:, None] - position + 37.5) % 75 - 37.5
        return (np.linalg.norm(offsets, axis=2) <= 15).sum() / 100 - 1

    ours = [holon.run("flocking", "--steps", 40, "--seed", seed, scale=0.25) for seed in range(8)]
    ours, theirs = [run.measures["flockmates"] for run in ours], [flockmates(seed) for seed in range(8)]
    assert stats.ttest_ind(ours, theirs).pvalue > 0.005
    unsteered = 99 * np.pi * 15**2 / 75**2
    assert stats.ttest_1samp(ours, unsteered).pvalue < 0.005


def test_the_first_to_come_wins_a_claim(holon):
    run = holon.run(
        """
        space: {size: [30, 4]}
        time: {steps: 1}
        order: fixed
        types:
          seat: {}
          guest:
            state: {got: 0}
            rules:
              - {let: {near: nearest(seat within 40)}, when: claim(near) and id % 2 == 0, do: got = near.id}
        start: [add: {seat: 5, guest: 60}]
        """,
        ranks=2,
    )
    table = run.agents()
    nearest = 1 + np.linalg.norm(table["position"][5:, None] - table["position"][:5], axis=2).argmin(1)
    expected, taken = [], set()
    for guest, seat in zip(table["id"][5:], nearest, strict=True):
        wins = guest % 2 == 0 and seat not in taken
        taken |= {seat} if wins else set()
        expected.append(seat if wins else 0)
    assert list(table["got"][5:]) == expected


def test_growing_agents_touch_those_that_they_have_reached(holon):
    run = holon.run(
        """
        space: {size: [40, 40]}
        time: {steps: 1}
        contacts: false
        order: fixed
        types:
          cell:
            radius: 0.2
            state: {touched: 0}
            rules: [do: radius = 0.2 + id / 50, do: touched = count(cell touching)]
        start: [add: {cell: 150}]
        """,
        ranks=2,
    )
    table = run.agents()
    distances = np.linalg.norm(table["position"][:, None] - table["position"], axis=2)
    radii = np.where(np.tri(150, dtype=bool), table["radius"], 0.2)
    assert list(table["touched"]) == list((distances < table["radius"][:, None] + radii).sum(1) - 1)


def test_forces_act_after_the_turns_and_add_to_their_velocity(holon):
    table = holon.run("""
        space: {size: [10, 10]}
        time: {step: 0.5, steps: 4}
        order: random
        types: {boat: {rules: [do: "move([0.25, 0])", do: "push([0, 1])"]}}
        start: [{add: {boat: 1}, set: {position: "[1, 1]"}}]
        """).agents()
    assert np.allclose(table["position"][0, :2], [2, 3]) and np.allclose(table["velocity"][0, :2], [0.5, 1])


def test_an_error_in_a_turn_that_is_undone_is_no_error(holon):
    model = """
        space: {size: [60, 1]}
        time: {steps: 1}
        order: fixed
        types:
          relay:
            state: {signal: 0}
            rules:
              - let: {heard: sum(other.signal over relay within 1)}
                do: signal = 1 if id == 1 else heard / heard + SLIP
        start: [lattice: 1]
        """
    assert np.all(holon.run(model.replace("SLIP", "0"), ranks=3).agents()["signal"] == 1)
    assert "not a number" in holon.refusal(model.replace("SLIP", "sqrt(45 - id)"), ranks=3)


@pytest.mark.parametrize(
    "order, rules, more, cause",
    [
        ("sometimes", "do: x = 1", "", "unknown order"),
        ("[cell, cell]", "do: x = 1", "", "one turn"),
        ("[cel]", "do: x = 1", "", "cell"),
        ("random", 'do: [x = 1, "push([1, 0])"]', "", "a rule of their own"),
        ("random", "{when: react(cell within 1), do: x = 1}", "", "needs no agreement"),
        ("random", "do: x = 1", "observers: {adhesion: {}}", "act at once"),
        (
            "random",
            "do: random_walk(1), do: x = air",
            "substances: {air: {diffusion: 1, spacing: 1}}",
            "where it began",
        ),
        ("random", "do: spawn(cell), do: x = nearest(cell within 1).id", "", "born in this step"),
    ],
)
def test_refusals(holon, order, rules, more, cause):
    assert cause in holon.refusal(f"""
        space: {{size: [8, 8]}}
        time: {{steps: 1}}
        order: {order}
        types: {{cell: {{state: {{x: 0}}, rules: [{rules}]}}}}
        start: [add: {{cell: 3}}]
        {more}
        """)


def test_patches_alone_take_turns_and_jam_as_flory_found(holon):
    run = holon.run("""
        space: {size: [20000, 1], periodic: [true, false]}
        time: {steps: 1}
        order: random
        patches:
          size: 1
          state: {covered: false}
          rules:
            - let: {next: any_one(patch adjacent where other.offset.x > 0)}
              when: not covered and not next.covered
              do: [covered = true, next.covered = true]
        measures: {coverage: mean(covered)}
        """)
    assert run.measures["coverage"] == pytest.approx(1 - np.exp(-2), abs=0.006)


def test_agents_at_one_point_part_alike_on_any_ranks(holon):
    model = """
        space: {size: [40, 40]}
        time: {steps: 6}
        order: random
        types:
          ball: {radius: 0.5, state: {age: 0}, rules: [do: age += 1]}
        sources: [{at: 3, add: {ball: 60}, set: {position: "[2 + 4 * floor(position.x / 4), 20]"}}]
        """
    assert holon.run(model, ranks=2).checksum == holon.run(model).checksum


def test_forces_are_alike_on_any_ranks_once_a_turn_removes_the_largest(holon):
    model = """
        space: {size: [40, 40]}
        time: {steps: 4}
        order: random
        types:
          ball: {radius: "uniform(0.3, 0.7)", state: {age: 0}, rules: [do: age += 1]}
          rock: {radius: 3, state: {age: 0}, rules: [do: age += 1, {when: age > 1, do: remove()}]}
        start: [add: {ball: 600}, add: {rock: 1}]
        """
    assert holon.run(model, ranks=2).checksum == holon.run(model).checksum
