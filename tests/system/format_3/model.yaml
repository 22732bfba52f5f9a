name: sticky
parameters: {agents: 80, current: 3}
space: {size: sqrt(3 * agents), dimensions: 2, periodic: true}
time: {step: 0.01, steps: 100}
contacts: {stiffness: 30}
flows: [{velocity: [current * sin(position.y / 3), 0]}]
types:
  cell:
    radius: 0.5
    cohesion: 3
    mass: 0 if chance(0.6) else 1
    state: {held: 0}
    rules: [{when: chance(0.01), do: held += 1}, {when: chance(0.0002), do: [remove(), spawn(cell)]}]
start: [{add: {cell: agents}}]
observers: {adhesion: {}}
measures: {bound: count(touching(cell))}
output: {series_every: 7}
