name: fluid
description: The steady flow in a bent artery, on about 430,000 cells.

parameters: {spacing: 0.13}
space: {fit: lumen}
time: {step: 0.01, steps: 1}

regions:
  lumen: {mesh: ../examples/meshes/artery.stl}
  upstream: {ends: lumen, number: 1}
  downstream: {ends: lumen, number: 2}

walls: [{inside: lumen}]

fluid:
  viscosity: 1
  spacing: spacing
  openings:
    inlet: {in: upstream, flow_rate: "2 * end_area(lumen, 1)"}
    outlet: {in: downstream, pressure: 0}

types: {tracer: {radius: 0.1}}
start: [{add: {tracer: 1}}]
output: {snapshots: {fluid_mesh: false}}
