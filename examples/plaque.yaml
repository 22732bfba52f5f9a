name: plaque
description: >
  A virus spreads from cell to cell in a confluent monolayer, and each focus grows into a plaque. The cells are
  unequal, are seeded at random, and are free to move. Lengths are in cell diameters and times in hours.

parameters:
  agents: 10000
  crowding: 1.3                  # the cells' area over the dish's
  inoculation: 0 if given(start) else 24    # the hour at which the virus is added
  foci: ceil(agents / 20000)
  eclipse: 2                     # from a cell's infection until it infects others
  transmission: 1                # the chance in an hour that it infects a neighbour
  start:                         # a snapshot of cells that have settled already
  side: sqrt(agents * 0.796 / crowding)

space: {size: [side, side], periodic: true}
time: {step: 0.01, steps: 12000}
contacts: {stiffness: 30}

types:
  cell:
    radius: uniform(0.4, 0.6)
    state: {ill: false, age: 0, infectious: false}
    rules:
      - when: not ill and touching(cell where other.infectious) and chance(transmission * dt)
        do: ill = true
      - when: ill and not infectious
        do: [age += dt, infectious = age >= eclipse]

start:
  - {add: {cell: agents}, if: not given(start)}
  - {snapshot: start, if: given(start)}

events:
  - {at: "max(1, round(inoculation / dt))", for: cell, when: id <= foci, do: ill = true}

observers:
  adhesion: {}

measures:
  infected: count(ill)

output: {series_every: 100}
