# So few agents that the series and the checkpoints are most of the cost.
space: {size: [10, 10], periodic: true}
time: {step: 0.01, steps: 100}
types: {cell: {radius: 0.3, rules: [do: random_walk(0.1)]}}
start: [{add: {cell: 10}}]
measures: {a: mean(position.x), b: mean(position.y), c: max(speed), d: min(speed)}
output: {checkpoint_every: 500}
