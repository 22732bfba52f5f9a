name: spheroid
description: >
  A ball of tumour cells outgrows its oxygen, and forms a growing rim, a quiet layer and a dead core. Lengths are in
  micrometres and times in hours. Oxygen is a share of that in medium under air.

parameters:
  agents: 2000
  days: 15
  oxygen: 1
  doubling_time: 20
  uptake: 3.5e6              # by one cell, where oxygen is plentiful
  quiet_below: 0.12
  dead_below: 0.04
  largest: 9                 # the radius at which a cell divides
  cycle: 10                  # steps between the cells' decisions; they jostle in every step
  start_radius: 0.9 * largest * cbrt(agents / 0.6)
  side: 2 * (start_radius + 26 * days + 60)

space: {size: [side, side, side]}
time: {step: 0.1, steps: round(240 * days)}
contacts: {stiffness: 1.5}
lineage: true

substances:
  o2: {diffusion: 7.2e6, spacing: 30, start: oxygen, boundary: oxygen, every: cycle, tolerance: 0.05}

types:
  cell:
    radius: largest * cbrt(uniform(0.5, 1))
    drag: 1
    cohesion: 0.3
    state: {growing: true, dead: false}
    rules:
      - every: cycle
        when: not dead
        do: ["absorb(o2, cycle * uptake * o2 / (o2 + 0.02))", growing = o2 > quiet_below]
      - {every: cycle, when: growing, do: grow(cycle * log(2) / doubling_time)}
      - {every: cycle, when: growing and radius > largest, do: divide()}
      # Debris stays where it is.
      - {every: cycle, when: not dead and o2 < dead_below, do: [dead = true, growing = false, mass = 0]}

start:
  - {add: {cell: agents}, in: {sphere: {at: centre(), radius: start_radius}}}

observers:
  adhesion: {}

measures:
  cells: count(cell)
  rim: count(growing)
  quiet: count(not growing and not dead)
  necrotic: count(dead)
  diameter: 8 / 3 * mean(length(position - centre()))

output: {series_every: 60}
