# Cars that roam the grid of highway.py.
parameters: {network: null, agents: 1000000}
roads: network
time: {step: 0.25, steps: 400}
types:
  car:
    vehicle: {limit_factor: "uniform(0.8, 1.2)", safety_time: "uniform(1, 2)"}
start: [{add: {car: agents}}]
measures: {speed: mean(speed)}
output: {series_every: 100}
