name: spheres
description: Soft spheres in a heat bath, the workload that holon is timed on beside LAMMPS.

parameters:
  cells: 16                      # spheres along each side of the box
  density: 0.573
  stiffness: 200
  spacing: cbrt(1 / density)

space: {size: cells * spacing, periodic: true}
time: {step: 0.01, steps: 200}
motion: {dynamics: inertial, temperature: 1}
contacts: {stiffness: stiffness}

types:
  sphere:
    radius: 0.5
    mass: 1
    drag: 1
    velocity: ["normal(0, 1)", "normal(0, 1)", "normal(0, 1)"]

start: [{lattice: spacing}]

measures:
  temperature: mean(mass * speed ^ 2) / 3
  # Each contact is met from both ends.
  virial: sum(sum(stiffness * (1 - other.distance) * other.distance over agent touching)) / 2
  pressure: (count() * temperature + virial / 3) / volume()

output: {series_every: 20}
