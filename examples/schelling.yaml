name: schelling
description: >
  Schelling's segregation. A household with too few neighbours of its own kind moves to a vacant site next to its own,
  and mild wishes sort the town.

parameters:
  side: 100
  density: 0.7
  wanted: 0.5                    # the least share of its neighbours that it wants to be like it

space: {size: [side, side], periodic: true}
sites: {lattice: square, diagonals: true}
time: {steps: 200}

types:
  red:
    radius: 0.45
    rules:
      - {when: count(red adjacent) < wanted * count(agent adjacent), do: transport()}
  blue:
    radius: 0.45
    rules:
      - {when: count(blue adjacent) < wanted * count(agent adjacent), do: transport()}

start: [{add: {red: density * side ^ 2 / 2, blue: density * side ^ 2 / 2}}]
measures:
  alike: sum(count(agent adjacent where other.type == type)) / sum(count(agent adjacent))
  moving: mean(speed > 0)

output: {series_every: 10}
