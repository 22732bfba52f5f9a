"""The examples on patches as plain serial loops, from their specifications. Each gives its measures."""

import itertools
import math
import random
import statistics


def segregation(seed, side, each, steps, wanted=8):
    draw = random.Random(seed)
    cells = list(itertools.product(range(side), repeat=2))
    draw.shuffle(cells)
    homes, vacant = cells[: 2 * each], cells[2 * each :]
    group_at = {home: number % 2 for number, home in enumerate(homes)}
    square = [(i, j) for i in range(-2, 3) for j in range(-2, 3) if i or j]

    def around(x, y):
        return [group_at.get((x + i, y + j)) for i, j in square]

    for _ in range(steps):
        for number in draw.sample(range(len(homes)), len(homes)):
            if around(*homes[number]).count(number % 2) < wanted:
                chosen = draw.randrange(len(vacant))
                del group_at[homes[number]]
                homes[number], vacant[chosen] = vacant[chosen], homes[number]
                group_at[homes[number]] = number % 2
    alike = [around(*home).count(group_at[home]) for home in homes]
    others = sum(len(square) - around(*home).count(None) for home in homes)
    return {"content": statistics.fmean(count >= wanted for count in alike), "alike": sum(alike) / others}


def wolf_sheep(seed, side, sheep, wolves, steps):
    draw = random.Random(seed)
    cells = list(itertools.product(range(side), repeat=2))
    steps_to = [(i, j) for i in (-1, 0, 1) for j in (-1, 0, 1) if i or j]
    beside = {
        (x, y): [(x + i, y + j) for i, j in steps_to if 0 <= x + i < side and 0 <= y + j < side]
        for x, y in cells
    }
    regrows_in = {cell: 0 if draw.random() < 0.5 else draw.randint(1, 10) for cell in cells}
    flock = [{"cell": draw.choice(cells), "energy": draw.uniform(1, 10)} for _ in range(sheep)]
    pack = [{"cell": draw.choice(cells), "energy": draw.uniform(1, 26)} for _ in range(wolves)]

    def take_turns(animals, eat, breeding):
        living = []
        for animal in draw.sample(animals, len(animals)):
            animal["cell"] = draw.choice(beside[animal["cell"]])
            animal["energy"] += eat(animal["cell"]) - 1
            if animal["energy"] >= 1:
                living.append(animal)
                if draw.random() < breeding:
                    animal["energy"] /= 2
                    living.append(dict(animal))
        return living

    def graze(cell):
        if regrows_in[cell]:
            return 0
        regrows_in[cell] = 10
        return 5

    def hunt(cell):
        if prey := sheep_at.get(cell):
            prey.pop(draw.randrange(len(prey)))
            return 13
        return 0

    for _ in range(steps):
        sheep_at = {}
        for animal in take_turns(flock, graze, 0.4):
            sheep_at.setdefault(animal["cell"], []).append(animal)
        pack = take_turns(pack, hunt, 0.2)
        flock = [animal for animals in sheep_at.values() for animal in animals]
        for cell, left in regrows_in.items():
            regrows_in[cell] = max(left - 1, 0)
    grown = statistics.fmean(left == 0 for left in regrows_in.values())
    return {"sheep": len(flock), "wolves": len(pack), "grown": grown}


def sugarscape(seed, steps, side=50, count=400):
    draw = random.Random(seed)
    capacity = {
        (x, y): max(0, 4 - min(math.hypot(x + 0.5 - peak, y + 0.5 - peak) for peak in (15, 35)) // 5)
        for x, y in itertools.product(range(side), repeat=2)
    }
    sugar = dict(capacity)
    at = {
        cell: {"vision": draw.randint(1, 6), "metabolism": draw.randint(1, 4), "wealth": draw.randint(5, 25)}
        for cell in draw.sample(list(capacity), count)
    }
    for _ in range(steps):
        for x, y in draw.sample(list(at), len(at)):
            forager = at.pop((x, y))
            seen = [(0, (x, y))] + [
                (far, ((x + i * far) % side, (y + j * far) % side))
                for far in range(1, forager["vision"] + 1)
                for i, j in ((1, 0), (-1, 0), (0, 1), (0, -1))
            ]
            *_, goal = max((sugar[cell], -far, draw.random(), cell) for far, cell in seen if cell not in at)
            forager["wealth"] += sugar[goal] - forager["metabolism"]
            sugar[goal] = 0
            if forager["wealth"] > 0:
                at[goal] = forager
        sugar = {cell: min(amount + 1, capacity[cell]) for cell, amount in sugar.items()}
    wealth = [one["wealth"] for one in at.values()]
    return {
        "population": len(at),
        "mean_vision": statistics.fmean(one["vision"] for one in at.values()),
        "mean_metabolism": statistics.fmean(one["metabolism"] for one in at.values()),
        "inequality": sum(abs(a - b) for a in wealth for b in wealth) / (2 * len(wealth) * sum(wealth)),
    }
