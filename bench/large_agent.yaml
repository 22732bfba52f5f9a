name: large_agent
description: Wandering spheres that fill a fifth of a box, and one pinned sphere that may be far larger.

parameters:
  agents: 200000
  times: 1                       # the pinned one's radius, over that of the others

space: {size: cbrt(agents * pi / 6 / 0.2), periodic: true}
time: {step: 0.01, steps: 200}

types:
  small: {radius: 0.5, rules: [do: random_walk(0.05)]}
  large: {radius: 0.5 * times, mass: 0}

start: [{add: {small: agents, large: 1}}]
