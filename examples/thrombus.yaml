name: thrombus
description: >
  Platelets are activated by the shear in a narrowed vessel, and build a thrombus in the narrowing: a firm core, and
  a loose shell from which the flow tears pieces. Lengths are in micrometres and times in milliseconds. Platelets are
  more plentiful and bind faster than in life, so that a short run shows it.

parameters:
  speed: 10                  # on the axis, before the narrowing
  inflow: 150                # platelets in a millisecond
  critical_shear: 1.2
  dose: 0.3                  # the time above that shear that activates a platelet
  strength: 8
  setting_time: 0.6          # on the core or the plaque, until a platelet is firm

space: {origin: [60, -32, -32], size: [110, 64, 64]}
time: {step: 0.01, steps: 8000}
contacts: {stiffness: 15}

regions:
  lumen: {mesh: flows/stenosis.stl}
  inlet: {box: {from: [60, -32, -32], to: [64, 32, 32]}}
  plaque: {difference: [{box: {from: [105, -32, -32], to: [155, 32, 32]}}, lumen]}

walls: [{inside: lumen}]
flows: [{file: flows/stenosis.vti, speed_scale: speed}]

bonds:
  grip: {stiffness: 15, strength: strength, most: 6}   # on the plaque or the core
  glue: {stiffness: 15, strength: 25, most: 6}         # among loose platelets

types:
  platelet:
    radius: 1
    drag: 1
    state: {exposure: 0, active: false, caught: false, age: 0, firm: false}
    rules:
      - {when: not firm, do: random_walk(0.08)}
      - every: 5
        when: not active and shear_rate > critical_shear
        do: [exposure += 5 * dt, active = exposure >= dose]
      - {every: 5, when: active and not firm and touching(plaque), do: "bond(grip, plaque)"}
      - every: 5
        when: active and not firm
        do:
          - for platelet touching where other.firm do bond(grip, other)
          - for platelet touching where other.active and not other.firm do bond(glue, other)
          - caught = caught or age > 0.1 or touching(platelet where other.age > 0.1 and not other.firm)
          - age = age + 5 * dt if grip.anchored or grip.count > 0 else 0
      - {every: 5, when: not firm and age > setting_time, do: [firm = true, mass = 0, unbond(glue)]}
      - {every: 10, when: not firm and position.x > 165, do: remove()}

sources:
  - {every: 10, add: {platelet: 10 * dt * inflow}, in: inlet}

observers:
  adhesion: {}

measures:
  clot: count(platelet where attached_to(plaque))
  core: count(firm)
  activated: count(active)
  torn: sum(grip.broken)

output:
  series_every: 250
  log: {columns: [caught, glue.count]}    # those that leave with both were in a piece of the thrombus
