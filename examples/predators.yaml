name: predators
description: >
  Foxes eat rabbits, and rabbits eat grass. Their numbers rise and fall in lasting cycles of about 170 steps, in which
  the foxes peak some 50 steps after the rabbits.

parameters:
  side: 60
  regrowth: 30       # steps until a tuft can be eaten again
  rabbit_meal: 12    # steps that a meal lasts
  fox_meal: 20
  rabbit_births: 0.1 # the chance in a step
  fox_births: 0.05
  reach: 0.6

space: {size: [side, side], periodic: true}
time: {steps: 1500}
contacts: false

behaviours:
  roam:
    - do: [move(random_direction()), energy -= 1]
    - {when: energy < 0, do: remove()}

types:
  tuft:
    state: {ripe_at: uniform(-regrowth, regrowth)}
  rabbit:
    state: {energy: uniform(0, 2 * rabbit_meal)}
    rules:
      # A birth comes first, so that it halves the energy from before the step, of which the young gets the other half.
      - when: chance(rabbit_births)
        do: [energy /= 2, spawn(rabbit, energy = energy / 2)]
      - roam
      - let: {meal: nearest(tuft within reach where other.ripe_at <= step)}
        when: claim(meal)
        do: [energy += rabbit_meal, meal.ripe_at = step + regrowth]
  fox:
    state: {energy: uniform(0, 2 * fox_meal)}
    rules:
      - when: chance(fox_births)
        do: [energy /= 2, spawn(fox, energy = energy / 2)]
      - roam
      - let: {meal: any_one(rabbit within reach)}
        when: claim(meal)
        do: [energy += fox_meal, remove(meal)]

start:
  - {lattice: 1, type: tuft}
  - add: {rabbit: 0.1 * side ^ 2, fox: 0.04 * side ^ 2}

measures:
  rabbits: count(rabbit)
  foxes: count(fox)
  grass: count(tuft where ripe_at <= step)
stop: rabbits == 0 or foxes == 0
