name: circles
description: Points that push away near neighbours and draw in farther ones, and so gather on hollow shells.

parameters:
  agents: 4096
  side: cbrt(agents)             # one point in each unit of volume
  radius: 2                      # how far a point looks
  start:                         # a CSV file of id,x,y,z, in place of the random start

space: {size: side, periodic: true}
time: {steps: 200}
contacts: false

types:
  point:
    rules:
      - do: >
          move(mean(0.05 * sin(-2 * pi / radius * other.distance) * other.direction
                    over point within radius where other.distance > 0))

start:
  - {add: {point: agents}, if: not given(start)}
  - {file: start, if: given(start)}

measures:
  neighbours: mean(count(point within radius))

output: {series_every: 20}
