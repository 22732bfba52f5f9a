name: flocking
description: >
  Birds fly at one speed, and steer towards, along with and clear of those in sight. They take turns, so each sees where
  those before it have gone. This is the flocking model of the comparison suite of Agents.jl, at its large size.

parameters:
  scale: 1                       # multiplies the area and the birds
  sight: 15
  too_near: 1
  cohere: 0.03
  match: 0.05
  separate: 0.015

space: {size: 150 * sqrt(scale), dimensions: 2, periodic: true}
time: {steps: 100}
order: random

types:
  bird:
    state: {heading: random_direction()}
    rules:
      - let:
          steering: >
            mean((cohere - separate if other.distance < too_near else cohere) * other.offset + match * other.heading
                 over bird within sight)
          ahead: unit(heading + steering)
        do: [heading = ahead, move(ahead)]

start: [{add: {bird: 400 * scale}}]

measures:
  alignment: length(mean(heading))           # 0 in disorder, 1 when all fly one way
  flockmates: mean(count(bird within sight))

output: {series_every: 10}
