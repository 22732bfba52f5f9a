name: neurons
description: >
  Waves of spikes cross a sheet of cells that are joined by gap junctions. Each cell's membrane is integrated in C:
  build neurons.c, and run this model with that program.

requires: {excite: 1}

parameters:
  side: 24
  stimulus: 40                   # uA/cm^2, into the cells under the electrode
  coupling: 0.3                  # mS/cm^2, between neighbours
  substeps: 10

space: {size: [side, side]}
time: {step: 0.2, steps: 200}    # ms
contacts: false

regions:
  electrode: {circle: {at: [0, 0], radius: 3}}

types:
  neuron:
    radius: 0.5
    mass: 0
    state: {voltage: -65, m: 0.053, h: 0.596, n: 0.318, spikes: 0}
    rules:
      - let:
          junctions: coupling * sum(other.voltage - voltage over neuron within 1.1)
          current: junctions + (stimulus if inside(electrode) else 0)
        do: excite()

start: [{lattice: 1}]

measures:
  firing: count(voltage > 0)
  reached: count(spikes > 0)
