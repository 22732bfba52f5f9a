"""bench/turns.yaml as a plain Python loop. Takes the file of arcs, the sites, the density, the steps and the
kind of model, and prints its time in steps as JSON."""

import json
import random
import sys
import time
from pathlib import Path

CATCHING, RECOVERY = 0.15, 0.2


def vote(order: list[int], near: list[list[int]], held: list[bool | None]) -> None:
    choice = random.choice
    for site in order:
        held[site] = held[choice(near[site])]


def infect(order: list[int], near: list[list[int]], held: list[bool | None], moves: bool) -> None:
    """An agent is the truth on its site, and `order` has the sites of all."""
    draw, choice, spared = random.random, random.choice, 1 - CATCHING
    for index, site in enumerate(order):
        if held[site]:
            held[site] = draw() >= RECOVERY
        else:
            chance = 1.0
            for other in near[site]:
                if held[other]:
                    chance *= spared
            held[site] = draw() >= chance
        if moves and (vacant := [other for other in near[site] if held[other] is None]):
            order[index] = to = choice(vacant)
            held[to], held[site] = held[site], None


def main(arcs: str, sites: int, density: float, steps: int, kind: str) -> None:
    random.seed(1)
    near: list[list[int]] = [[] for _ in range(sites)]
    with Path(arcs).open() as file:
        for line in list(file)[1:]:
            one, other = map(int, line.split(","))
            near[one].append(other)
            near[other].append(one)
    order = random.sample(range(sites), round(density * sites))
    held: list[bool | None] = [None] * sites
    for site in order:
        held[site] = random.random() < 0.5
    began = time.perf_counter()
    for _ in range(steps):
        random.shuffle(order)
        if kind == "voter":
            vote(order, near, held)
        else:
            infect(order, near, held, kind == "moving")
    seconds = time.perf_counter() - began
    print(json.dumps([seconds, steps * len(order), held.count(True) / len(order)]))


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]), float(sys.argv[3]), int(sys.argv[4]), sys.argv[5])
