name: town
description: >
  People stroll among 784 houses, trees and benches, after the city of Al-Zinati et al. A few see an explosion,
  more hear it, and its smoke spreads. Those who know what happened flee, and tell those whom they pass.
  Cars cruise every other street, and stop for people.

parameters:
  agents: 4500
  blocks: 14                     # along each side, of 50 m; 6 or more
  side: 50 * blocks
  cars: blocks * blocks / 2
  blast_at: 200                  # in steps of 0.05 s
  blast: "[1, 1] * 50 * floor(blocks / 2)"

floor: {box: {from: [0, 0], to: [side, side]}}
time: {steps: 2400}

objects:
  houses:
    shape: {repeat: {box: {from: [11, 11], to: [39, 39]}}, times: [blocks, blocks], every: [50, 50]}
  trees:
    shape: {repeat: {box: {from: [12, 6], to: [12.6, 6.6]}}, times: [2 * blocks, blocks], every: [25, 50]}
  benches:
    shape: {repeat: {box: {from: [6, 24], to: [6.6, 26]}}, times: [blocks, blocks], every: [50, 50]}
    opaque: false
regions:
  squares: {repeat: {box: {from: [42, 42], to: [58, 58]}}, times: [blocks / 2, blocks / 2], every: [100, 100]}
  outskirts: {repeat: {box: {from: [0, 0], to: [10, 10]}}, times: [2, 2], every: [side - 10, side - 10]}
roads:
  streets: {grid: {from: [100, 100], junctions: [floor(blocks / 2) - 1, floor(blocks / 2) - 1], every: [100, 100]}, limit: 30 / 3.6}

stimuli:
  explosion:
    visible: {for: 3, range: 300}
    audible: {for: 0.5, loudness: 135, wall_loss: 8}
    smellable: {for: 60, rate: 2000, diffusion: 8, cell: 2}
messages:
  warning: {priority: 1, carries: vector}

types:
  person:
    state: {company: 0, told: false, fleeing: false, danger: "[0, 0]"}
    walks: {speed: clamp(normal(1.34, 0.2), 0.7, 2)}
    senses: {vision: {range: 10, angle: 160}, hearing: {threshold: 60}, smell: {threshold: 0.05}, memory: 120}
    goals:
      - when: explosion.seen or (explosion.heard and explosion.smelt) or told
        plan:
          - do: [fleeing = true, walk.speed *= 1.8]
          - {go_to: outskirts, choose: nearest}
          - do: remove()
      - repeat: true
        plan:
          - {go_to: squares, choose: any}
          - {wait: exponential(30), until: company > 60}
    reactions:
      - when: explosion.heard and not fleeing
        plan: [do: heading = explosion.direction, wait: uniform(1, 4)]
    rules:
      - do: company = count(person in sight)
      - when: explosion.known and not told
        do: danger = explosion.position
      - when: fleeing and chance(dt)
        do: send(warning to person within 6 where not other.fleeing, danger)
      - when: warning.received and not explosion.seen
        do: [told = true, danger = warning.value]
  car:
    vehicle: {stops_for: person}

start: [{add: {person: agents, car: cars}}]
events: [{at: blast_at, emit: {explosion: blast}}]

measures:
  saw: count(explosion.seen)
  heard: count(explosion.heard)
  smelt: count(explosion.smelt)
  were_told: count(told)
  flee: count(fleeing)
  in_sight: mean(company)
  cars_halted: count(car where speed < 0.5)

output: {series_every: 20}
