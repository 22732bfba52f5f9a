# The work that highway.py gives SUMO too.
parameters: {network: null}
roads: network
time: {step: 0.25, steps: 14400}
types:
  car:
    vehicle: {length: 5, min_gap: 2.5, acceleration: 2.6, braking: 4.5, safety_time: 1.5}
norms:
  driver:
    parameters:
      vehicle.limit_factor: {domain: [0.5, 1.3], default: 0.85, deviation: 0.1}
sources: [{rate: 3000 / 3600, profiles: driver}]
measures: {arrivals: arrivals.count, speed: arrivals.speed}
output: {series_every: 14400}
