name: aggregation
description: >
  Sticky particles in a sheared liquid. A flocculant draws them into compact clusters, which then drift, tumble
  and merge.

parameters:
  agents: 4000
  fraction: 0.04                 # of the volume that the particles fill
  side: cbrt(agents * pi / 6 / fraction)
  waves: max(1, round(side / 40))
  current: 1.5
  flocculant: 200                # the step at which it is used up
  reach: 4                       # of the flocculant; a cluster gathers about reach ^ 3 particles

space: {size: side, periodic: true}
time: {step: 0.01, steps: 1500}
motion: {temperature: 0.005}
contacts: {stiffness: 20}

flows:
  - velocity: [current * sin(2 * pi * waves * position.y / side), 0, 0]

types:
  particle:
    radius: 0.5
    cohesion: 2
    rules:
      - until: flocculant
        do: push(3 * reach * mean(other.direction over particle within reach))

start: [{add: {particle: agents}}]

observers:
  adhesion: {}

measures:
  bound: count(touching(particle))
  clusters: round(sum(1 / cluster_size()))
  cluster_size: count() / clusters

output: {series_every: 50}
