name: highway
description: >
  The 11 km of highway of Lacroix and Mathieu, with a detector at 6.6 km. Drivers are drawn from three norms.
  'holon roundtrip' repeats the paper's experiment on it.

parameters:
  flow: 3000                     # vehicles an hour
  kmh: 1 / 3.6                   # the units are metres and seconds

roads:
  highway: {from: [0, 0], to: [11000, 0], lanes: 3, limit: 130 * kmh}
detectors:
  loop: {on: highway, at: 6600}
time: {step: 0.25, steps: 16800} # ten minutes to fill the road, and an hour

types:
  car:
    vehicle: {limit_factor: 1.25, acceleration: 2, braking: 3}

norms:
  driver:
    parameters:
      vehicle.top_speed: {domain: [0, 200 * kmh], default: 100 * kmh}
      vehicle.safety_time: {domain: [0.1, 3], default: 1.5}
  cautious:
    reference: driver
    parameters:
      vehicle.top_speed: {domain: [90 * kmh, 110 * kmh], deviation: 5 * kmh}
      vehicle.safety_time: [2, 3]
    properties: {vehicle.overtaking_risk: 0.1, vehicle.limit_factor: 0.9}
  normal:
    reference: driver
    parameters:
      vehicle.top_speed: {domain: [110 * kmh, 130 * kmh], deviation: 5 * kmh}
      vehicle.safety_time: {domain: [1, 2.5], default: 1.5}
    violation_rate: 0.02
    largest_gap: 0.1
  aggressive:
    reference: driver
    parameters:
      vehicle.top_speed: {domain: [130 * kmh, 150 * kmh], deviation: 5 * kmh}
      vehicle.safety_time: [0.6, 1.2]
    properties: {vehicle.overtaking_risk: 0.9, vehicle.politeness: 0.1}

sources:
  - rate: flow / 3600
    on: highway
    profiles: {cautious: 10%, normal: 80%, aggressive: 10%}

measures:
  passed: loop.count
  speed_at_loop: loop.speed / kmh
  arrived: arrivals.count
  waiting: count(vehicle.waiting)
  overtaking: mean(vehicle.lane > 0)
  violators: mean(not norm.conforms)

output: {series_every: 240}
