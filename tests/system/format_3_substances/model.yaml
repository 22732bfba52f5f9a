# Its checkpoint has a value for each whole cell, and 0 in those whose centres are in the wall.
space: {size: [100, 40]}
time: {step: 1, steps: 8}
contacts: false
regions:
  west: {box: {from: [0, 0], to: [28, 40]}}
  east: {box: {from: [48, 0], to: [100, 40]}}
walls: [{outside: {box: {from: [32, -9], to: [48, 49]}}}]
substances:
  c: {diffusion: 1e5, spacing: 10, every: 8, tolerance: 1e-9, start: [2, {in: east, value: 5}]}
types:
  source: {radius: 0.1, rules: [do: "secrete(c, 1)"]}
  probe: {radius: 0.1}
start: [{add: {source: 10}, in: west}, {add: {probe: 100}, in: east}]
measures: {left: mean(c over source), right: min(c over probe)}
