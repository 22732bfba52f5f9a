name: epidemic
description: People wander, catch a disease from those near them, and recover. The run ends when no one is ill.

parameters:
  agents: 5000
  transmission: 0.04             # the chance, in a step, of catching it from one ill neighbour
  recovery: 0.03                 # the chance of recovering in a step
  wander: 0.5
  lockdown: false

space: {size: sqrt(agents * 2), dimensions: 2}
time: {steps: 1000}

types:
  person:
    state: {ill: false, immune: false}
    rules:
      - do: random_walk(wander)
      - when: ill
        do: for person within 1.5 where not other.immune and not other.ill and chance(transmission) do other.ill = true
      - when: ill and chance(recovery)
        do: [ill = false, immune = true]

start:
  - add: {person: agents - 5}
  - {add: {person: 5}, set: {ill: true}}

events:
  - {from: 60, until: 200, set: {wander: 0.05}, if: lockdown}

measures:
  susceptible: count(not ill and not immune)
  infected: count(ill)
  recovered: count(immune)

stop: infected == 0
