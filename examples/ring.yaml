name: ring
description: >
  Dense traffic on a ring road. A few drivers brake for a moment, and the even flow breaks up into stop-and-go
  waves that travel against it. With 'acceleration' at 2, the flow recovers.

parameters:
  agents: 60
  spacing: 22                    # metres of road for each
  acceleration: 0.8

roads:
  ring: {ring: {length: agents * spacing}, limit: 30}
time: {step: 0.25, steps: 4800}

types:
  car:
    vehicle: {safety_time: 1.2, min_gap: 2, acceleration: acceleration, braking: 2}
    rules:
      - {at: 400, when: chance(0.1), do: vehicle.top_speed = 5}
      - {at: 420, do: vehicle.top_speed = 55}

start: [{add: {car: agents}}]

measures:
  mean_speed: mean(speed)
  slowest: min(speed)
  fastest: max(speed)
  standing: count(speed < 1)

output: {series_every: 20}
