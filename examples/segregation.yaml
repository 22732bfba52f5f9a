name: segregation
description: >
  Schelling's segregation, with jumps. Households take turns, and one with too few of its own group around it moves to a
  vacant patch anywhere. This is the model of the comparison suite of Agents.jl, at its large size.

parameters:
  scale: 1                       # multiplies the area and the households
  wanted: 8                      # of its own group, on the 24 patches around it

space: {size: round(100 * sqrt(scale)), dimensions: 2}
patches: {size: 1}
time: {steps: 20}
order: random

types:
  red:
    rules:
      - {when: count(red within 2 patches) < wanted, do: jump()}
  blue:
    rules:
      - {when: count(blue within 2 patches) < wanted, do: jump()}

start: [{add: {red: 4000 * scale, blue: 4000 * scale}, on: vacant patches}]

measures:
  content: >
    (count(red where count(red within 2 patches) >= wanted) + count(blue where count(blue within 2 patches) >= wanted))
    / count()
  alike: >
    (sum(count(red within 2 patches) over red) + sum(count(blue within 2 patches) over blue))
    / sum(count(agent within 2 patches))
