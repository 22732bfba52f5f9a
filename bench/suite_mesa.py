"""Flocking, segregation, and wolves and sheep in Mesa, with agents that act one after another.

Takes a model's name, its scale and its steps, and prints as JSON its time in steps, its agent-steps and its
measures. No data is gathered during the steps, and neighbourhoods are found beforehand.
"""

import gc
import json
import math
import sys
import time
from collections.abc import Callable

import numpy as np
from mesa import Agent, Model
from mesa.discrete_space import Cell, CellAgent, OrthogonalMooreGrid
from mesa.experimental.continuous_space import ContinuousSpace, ContinuousSpaceAgent
from numpy.typing import NDArray

SIGHT, TOO_NEAR, COHERE, MATCH, SEPARATE = 15, 1, 0.03, 0.05, 0.015
WANTED, REGROWTH = 8, 10

# A model's step, and its measures.
Study = tuple[Callable[[], object], Callable[[], dict[str, float]]]


class Bird(ContinuousSpaceAgent):  # type: ignore[misc]  # Mesa is not installed for the type checker
    def __init__(
        self, space: ContinuousSpace, model: Model, headings: NDArray[np.float64], number: int
    ) -> None:
        super().__init__(space, model)
        self.position = model.rng.random(2) * space.size
        self.headings, self.number = headings, number

    def step(self) -> None:
        position, heading = self.position, self.headings[self.number]
        distances, _ = self.space.calculate_distances(position)
        distances[self.number] = np.inf
        seen = np.flatnonzero(distances <= SIGHT)
        if len(seen):
            side = self.space.size[0]
            offsets = (self.space.agent_positions[seen] - position + side / 2) % side - side / 2
            weights = COHERE - SEPARATE * (distances[seen] < TOO_NEAR)
            heading += (weights @ offsets + MATCH * self.headings[seen].sum(axis=0)) / len(seen)
            heading /= math.hypot(*heading)
        self.position = position + heading


def count_flockmates(positions: NDArray[np.float64], side: float) -> dict[str, float]:
    sample = positions[:400]
    seen = [np.hypot(*((positions - point + side / 2) % side - side / 2).T) <= SIGHT for point in sample]
    return {"flockmates": float(np.sum(seen)) / len(sample) - 1}


def flocking(model: Model, scale: float) -> Study:
    side, birds = 150 * math.sqrt(scale), round(400 * scale)
    space = ContinuousSpace([[0, side], [0, side]], torus=True, random=model.random, n_agents=birds)
    angles = model.rng.uniform(0, 2 * np.pi, birds)
    headings = np.column_stack([np.cos(angles), np.sin(angles)])
    for number in range(birds):
        Bird(space, model, headings, number)
    return lambda: model.agents.shuffle_do("step"), lambda: count_flockmates(space.agent_positions, side)


class BinnedBird(Agent):  # type: ignore[misc]
    """Mesa's space measures the way to every bird. These keep themselves in bins as wide as they see."""

    def __init__(self, model: Model) -> None:
        super().__init__(model)
        angle = model.random.uniform(0, 2 * math.pi)
        self.vx, self.vy = math.cos(angle), math.sin(angle)
        self.x, self.y = model.random.random() * model.side, model.random.random() * model.side
        self.bin = self.find_bin()
        self.bin[0].append(self)

    def find_bin(self) -> tuple[list["BinnedBird"], list[tuple[list["BinnedBird"], float, float]]]:
        model = self.model
        return model.bins[int(self.x / model.width), int(self.y / model.width)]  # type: ignore[no-any-return]

    def step(self) -> None:
        seen, x, y = 0, 0.0, 0.0
        for birds, shift_x, shift_y in self.bin[1]:
            own_x, own_y = self.x - shift_x, self.y - shift_y
            for other in birds:
                dx, dy = other.x - own_x, other.y - own_y
                square = dx * dx + dy * dy
                if square <= SIGHT * SIGHT and other is not self:
                    weight = COHERE - SEPARATE if square < TOO_NEAR * TOO_NEAR else COHERE
                    seen, x, y = (
                        seen + 1,
                        x + weight * dx + MATCH * other.vx,
                        y + weight * dy + MATCH * other.vy,
                    )
        if seen:
            x, y = self.vx + x / seen, self.vy + y / seen
            length = math.hypot(x, y)
            self.vx, self.vy = x / length, y / length
        self.x, self.y = (self.x + self.vx) % self.model.side, (self.y + self.vy) % self.model.side
        if (found := self.find_bin()) is not self.bin:
            self.bin[0].remove(self)
            self.bin = found
            found[0].append(self)


def binned_flocking(model: Model, scale: float) -> Study:
    side = model.side = 150 * math.sqrt(scale)
    count = int(side / SIGHT)
    model.width = side / count
    model.bins = {(i, j): ([], []) for i in range(count) for j in range(count)}
    for (i, j), (_, around) in model.bins.items():
        for near_i in (i - 1, i, i + 1):
            for near_j in (j - 1, j, j + 1):
                birds = model.bins[near_i % count, near_j % count][0]
                around.append((birds, near_i // count * side, near_j // count * side))
    birds = [BinnedBird(model) for _ in range(round(400 * scale))]
    return lambda: model.agents.shuffle_do("step"), lambda: count_flockmates(
        np.array([(b.x, b.y) for b in birds]), side
    )


class Household(CellAgent):  # type: ignore[misc]
    def __init__(self, model: Model, cell: Cell, group: int) -> None:
        super().__init__(model)
        self.cell, self.group = cell, group

    def is_content(self) -> bool:
        group = self.group
        return [other.group for other in self.cell.around.agents].count(group) >= WANTED

    def step(self) -> None:
        if not self.is_content():
            self.cell = self.model.grid.select_random_empty_cell()


def segregation(model: Model, scale: float) -> Study:
    side = round(100 * math.sqrt(scale))
    model.grid = OrthogonalMooreGrid((side, side), capacity=1, random=model.random)
    cells = list(model.grid.all_cells)
    for cell in cells:
        cell.around = cell.get_neighborhood(radius=2)
    for number, cell in enumerate(model.random.sample(cells, 2 * round(4000 * scale))):
        Household(model, cell, number % 2)
    return lambda: model.agents.shuffle_do("step"), lambda: {
        "content": float(np.mean([agent.is_content() for agent in model.agents]))
    }


class Animal(CellAgent):  # type: ignore[misc]
    meal, fertility = 0, 0.0

    def __init__(self, model: Model, cell: Cell, energy: float) -> None:
        super().__init__(model)
        self.cell, self.energy = cell, energy

    def eat(self, cell: Cell) -> bool:
        raise NotImplementedError

    def step(self) -> None:
        cell = self.cell = self.cell.neighborhood.select_random_cell()
        self.energy += self.meal - 1 if self.eat(cell) else -1
        if self.energy < 1:
            self.remove()
        elif self.model.random.random() < self.fertility:
            self.energy /= 2
            type(self)(self.model, cell, self.energy)


class Sheep(Animal):
    meal, fertility = 5, 0.4

    def eat(self, cell: Cell) -> bool:
        """Grass keeps the step in which it is next grown, and so needs no step of its own."""
        if cell.grown_at > self.model.now:
            return False
        cell.grown_at = self.model.now + REGROWTH
        return True


class Wolf(Animal):
    meal, fertility = 13, 0.2

    def eat(self, cell: Cell) -> bool:
        prey = [other for other in cell.agents if type(other) is Sheep]
        if prey:
            self.model.random.choice(prey).remove()
        return bool(prey)


def wolf_sheep(model: Model, scale: float) -> Study:
    side, random = round(100 * math.sqrt(scale)), model.random
    cells = list(OrthogonalMooreGrid((side, side), random=random).all_cells)
    model.now = 0
    for cell in cells:
        _ = cell.neighborhood.cells
        cell.grown_at = 0 if random.random() < 0.5 else 1 + random.randint(1, REGROWTH)
    for kind, count in ((Sheep, 1000), (Wolf, 500)):
        for _ in range(round(count * scale)):
            kind(model, random.choice(cells), random.uniform(1, 2 * kind.meal))

    def step() -> None:
        model.now += 1
        model.agents_by_type[Sheep].shuffle_do("step")
        model.agents_by_type[Wolf].shuffle_do("step")

    return step, lambda: {
        "sheep": len(model.agents_by_type[Sheep]),
        "wolves": len(model.agents_by_type[Wolf]),
    }


def main(name: str, scale: float, steps: int) -> None:
    model = Model(rng=1)
    studies = {study.__name__: study for study in (flocking, binned_flocking, segregation, wolf_sheep)}
    gc.disable()  # it would go through the whole grid again and again
    step, measure = studies[name](model, scale)
    agent_steps, began = 0, time.perf_counter()
    for _ in range(steps):
        agent_steps += len(model.agents)
        step()
    print(json.dumps([time.perf_counter() - began, agent_steps, measure()]))


if __name__ == "__main__":
    main(sys.argv[1], float(sys.argv[2]), int(sys.argv[3]))
