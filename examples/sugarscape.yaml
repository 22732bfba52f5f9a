name: sugarscape
description: >
  Epstein and Axtell's Sugarscape, as in chapter II of Growing Artificial Societies, with growback G1 and movement M. Foragers
  take turns to go to the most sugar that they see, and those that need much or see little die out.

parameters:
  scale: 1                       # multiplies the area and the foragers; the landscape repeats every 50 patches
  growback: 1                    # sugar a step

space: {size: round(50 * sqrt(scale)), dimensions: 2, periodic: true}
time: {steps: 200}
order: random

patches:
  size: 1
  state:
    # Two peaks of 4, with terraces 5 patches wide.
    capacity: max(0, 4 - floor(min(length(position % 50 - [15, 15]), length(position % 50 - [35, 35])) / 5))
    sugar: capacity
  rules:
    - {when: sugar < capacity, do: sugar = min(sugar + growback, capacity)}

types:
  forager:
    state:
      vision: one_of(1, 2, 3, 4, 5, 6)
      metabolism: one_of(1, 2, 3, 4)
      wealth: floor(uniform(5, 26))
    rules:
      - do: >
          move_to(best(other.sugar, -other.distance over patch within 6 patches in a cross
                       where other.distance <= vision and (other.vacant or other == here)))
      - do: [wealth += here.sugar - metabolism, here.sugar = 0]
      - {when: wealth <= 0, do: remove()}

start: [{add: {forager: 400 * scale}, on: vacant patches}]

measures:
  population: count(forager)
  mean_vision: mean(vision)
  mean_metabolism: mean(metabolism)
  inequality: gini(wealth)
