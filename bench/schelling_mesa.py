"""examples/schelling.yaml in Mesa. Takes the side and the steps, and prints its time in steps as JSON.

Of Mesa's two grids this uses the faster, and it gathers no data. Agents act in turn, in one pass.
"""

import json
import sys
import time

from mesa import Agent, Model
from mesa.discrete_space import Cell, CellAgent, OrthogonalMooreGrid

DENSITY, WANTED = 0.7, 0.5


class Household(CellAgent):  # type: ignore[misc]  # Mesa is not installed for the type checker
    def __init__(self, model: Model, cell: Cell, red: bool) -> None:
        super().__init__(model)
        self.cell = cell
        self.red = red

    def neighbours(self) -> list[Agent]:
        return list(self.cell.neighborhood.agents)

    def step(self) -> None:
        others = self.neighbours()
        if sum(other.red == self.red for other in others) < WANTED * len(others):
            vacant = [cell for cell in self.cell.neighborhood if cell.is_empty]
            if vacant:
                self.cell = self.random.choice(vacant)


def main(side: int, steps: int) -> None:
    model = Model(rng=1)
    grid = OrthogonalMooreGrid((side, side), torus=True, capacity=1, random=model.random)
    cells = list(grid.all_cells)
    for cell in cells:
        _ = cell.neighborhood  # Mesa finds each on first use, which is set-up
    for number, cell in enumerate(model.random.sample(cells, 2 * round(DENSITY * side**2 / 2))):
        Household(model, cell, number % 2 == 0)
    began = time.perf_counter()
    for _ in range(steps):
        model.agents.do("step")
    seconds = time.perf_counter() - began
    alike = [other.red == agent.red for agent in model.agents for other in agent.neighbours()]
    print(json.dumps([seconds, steps * len(model.agents), sum(alike) / len(alike)]))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
