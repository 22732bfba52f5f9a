name: wolf_sheep
description: >
  Wolves eat sheep, and sheep eat grass, which grows back. The sheep take turns, then the wolves, and then the grass grows.
  This is the model of the comparison suite of Agents.jl, at its large size.

parameters:
  scale: 1                       # multiplies the area and the animals
  sheep_meal: 5
  wolf_meal: 13
  sheep_breeding: 0.4
  wolf_breeding: 0.2
  regrowth: 10                   # steps

space: {size: round(100 * sqrt(scale)), dimensions: 2}
time: {steps: 100}
order: [sheep, wolf]

patches:
  size: 1
  state:
    grass: chance(0.5)
    regrows_in: regrowth if grass else ceil(uniform(0, regrowth))
  rules:
    - {when: not grass, do: regrows_in -= 1}
    - {when: not grass and regrows_in <= 1, do: [grass = true, regrows_in = regrowth]}

behaviours:
  wander: {do: [move_to(any_one(patch adjacent)), energy -= 1]}
  starve: {when: energy < 1, do: remove()}

types:
  sheep:
    state: {energy: uniform(1, 2 * sheep_meal)}
    rules:
      - wander
      - {when: here.grass, do: [energy += sheep_meal, here.grass = false]}
      - starve
      - {when: chance(sheep_breeding), do: [energy /= 2, spawn(sheep, energy = energy / 2)]}
  wolf:
    state: {energy: uniform(1, 2 * wolf_meal)}
    rules:
      - wander
      - {let: {prey: any_one(sheep here)}, when: exists(prey), do: [energy += wolf_meal, remove(prey)]}
      - starve
      - {when: chance(wolf_breeding), do: [energy /= 2, spawn(wolf, energy = energy / 2)]}

start: [{add: {sheep: 1000 * scale, wolf: 500 * scale}, on: patches}]

measures:
  sheep: count(sheep)
  wolves: count(wolf)
  grown: mean(grass)
