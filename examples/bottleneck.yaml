name: bottleneck
description: A crowd passes through a door. The measures are those of a laboratory experiment.

parameters:
  agents: 150
  width: 0.8                     # of the door, in metres
  depth: 0.2
  time_gap: 0.5
  side: max(6, sqrt(agents / 2))

floor:
  union:
    - box: {from: [-side / 2, 0], to: [side / 2, side]}
    - box: {from: [-width / 2, -depth], to: [width / 2, 0]}
    - box: {from: [-side / 2, -depth - 4], to: [side / 2, -depth]}
time: {steps: 20000}

regions:
  room: {box: {from: [-side / 2, 0.5], to: [side / 2, side]}}
  front: {box: {from: [-0.8, 0.5], to: [0.8, 2.1]}}
  away: {box: {from: [-side / 2, -depth - 4], to: [side / 2, -depth - 3]}}
lines:
  door: {from: [-side / 2, 0], to: [side / 2, 0]}

types:
  person:
    walks: {time_gap: time_gap}
    goals: [{plan: [go_to: away, do: remove()]}]

start: [{add: {person: agents}, in: room}]

measures:
  passed: door.count
  flow: door.flow
  density: density(front)
  speed: mean(speed where inside(front))

stop: count(person) == 0
output: {series_every: 10, frames: {every: 4, columns: [position, radius]}}
