name: tissue
description: >
  A ball of cells with PhysiCell's law of repulsion and adhesion, which take up the oxygen that diffuses in from the
  faces of the box. Lengths are in micrometres and times in minutes.

parameters:
  ball: 270                      # its radius; this holds about 31,300 cells
  side: 800
  apart: 15.5
  reach: 21.03                   # of adhesion
  cube: apart * sqrt(2)          # the side of the close packing's unit cell

space: {size: [side, side, side]}
time: {step: 0.1, steps: 300}
contacts: false

substances:
  oxygen: {diffusion: 100000, decay: 10, spacing: 20, start: 38, boundary: 38}

types:
  cell:
    radius: 8.41
    drag: 1
    rules:
      - do: >
          push(sum((0.4 * (1 - other.distance / reach) ^ 2
                    - 10 * max(1 - other.distance / (radius + other.radius), 0) ^ 2) * other.direction
                   over cell within reach))
      - do: absorb(oxygen, 10 * 2494 * oxygen)

# A face-centred cubic lattice is four simple ones.
start:
  - lattice: cube
    in: {sphere: {at: centre(), radius: ball}}
  - lattice: cube
    in: {sphere: {at: "centre() - [0, cube, cube] / 2", radius: ball}}
    set: {position: "position + [0, cube, cube] / 2"}
  - lattice: cube
    in: {sphere: {at: "centre() - [cube, 0, cube] / 2", radius: ball}}
    set: {position: "position + [cube, 0, cube] / 2"}
  - lattice: cube
    in: {sphere: {at: "centre() - [cube, cube, 0] / 2", radius: ball}}
    set: {position: "position + [cube, cube, 0] / 2"}

measures:
  cells: count(cell)
  spread: sqrt(mean(length(position - centre()) ^ 2))
  neighbours: mean(count(cell within reach))
  mean_oxygen: mean(oxygen)

output: {series_every: 100}
