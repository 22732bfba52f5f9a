name: hall
description: >
  The evacuation of Vizzari et al.: people leave a hall of about 1,000 sites, one after another in each step, up the
  field that its exits emit.

parameters:
  scale: 1                       # multiplies the sites and the people
  width: 0.5 * round(42 * sqrt(scale))
  depth: 0.5 * round(26 * sqrt(scale))
  bays: "[round(3 * sqrt(scale)), round(2 * sqrt(scale))]"
  bay: "[width / bays.x, depth / bays.y]"
  doors: round(2 * sqrt(scale))

floor:
  difference:
    - box: {from: [0, 0], to: [width, depth]}
    - repeat: {box: {from: "bay / 2 - [1, 0.75]", to: "bay / 2 + [1, 0.75]"}}      # stalls
      times: bays
      every: bay
sites: {lattice: square, spacing: 0.5, diagonals: true, activation: fixed}
time: {step: 0.4, steps: 100000}

regions:
  exits:
    repeat: {box: {from: [width / doors / 2 - 0.5, 0], to: [width / doors / 2 + 0.5, 0.5]}}
    times: [doors, 1]
    every: [width / doors, 1]

fields:
  way_out:
    sources: {in: exits, intensity: 2 * (width + depth)}

types:
  person:
    radius: 0.2
    actions:
      - {when: inside(exits), do: remove()}
      - {when: not inside(exits), do: transport(there.way_out where there.way_out > here.way_out)}

start: [{add: {person: 150 * scale}}]
measures: {evacuated: round(150 * scale) - count(person), pace: mean(speed)}
stop: count(person) == 0
