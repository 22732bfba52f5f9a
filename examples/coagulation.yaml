name: coagulation
description: >
  A clot closes a wound in a blood vessel: the experiment of Sarraf Shirazi et al., "Adaptive agent abstractions
  to speed up spatial agent-based simulations".

parameters:
  secretion: 0.03                # the chance, in a step, that an active platelet secretes
  speed: 8                       # of the blood
  adhesion: true
  dissolve: false                # take adhesion away from step 1000 to 1500
  validate: true                 # whether the observer tests its meta-agents

space: {size: [17, 16, 13], origin: [0, -9.5, -6.5]}
time: {step: 0.01, steps: 2500 if dissolve else 1500}
contacts: {stiffness: 30, friction: 0.3}

regions:
  vessel: {cylinder: {from: [0, 0, 0], to: [17, 0, 0], radius: 6}}
  wound: {sphere: {at: [6, -6.5, 0], radius: 3.5}}
  emitter: {cylinder: {from: [15, 0, 0], to: [16, 0, 0], radius: 5.5}}
  suction: {cylinder: {from: [6, -10, 0], to: [6, -2, 0], radius: 4.5}}
  destructors:
    union:
      - box: {from: [-1, -10, -7], to: [1.5, 7, 7]}      # at the far end
      - box: {from: [-1, -10, -7], to: [18, -7, 7]}      # under the wound

walls: [{inside: vessel, except: wound}]

flows:
  - {in: vessel, velocity: [-speed, 0, 0]}
  - {in: suction, velocity: [0, -0.6 * speed, 0]}

behaviours:
  activate:
    when: not active and (touching(wound) or touching(platelet where other.active))
    do: active = true
  adhere_to_wound:
    when: adhesion and mass > 0 and active and touching(wound)
    do: mass = 0
  adhere_to_clot:
    when: adhesion and mass > 0 and active and touching(platelet or fibrinogen where other.active)
    do: mass = 0
  let_go:
    when: not adhesion and mass == 0
    do: mass = 1
  wander: {do: random_walk(0.02)}
  exit: {when: inside(destructors), do: remove()}
  signal:
    - let: {target: any_one(platelet within 1.5 where not other.active)}
      do: push(speed * target.direction)
    - when: touching(platelet where not other.active)
      do: [for platelet touching do other.active = true, remove()]
    - {when: chance(0.04), do: remove()}                # signals decay

types:
  platelet:
    radius: 0.35
    state: {active: false}
    rules:
      - activate
      - when: active
        do: for fibrinogen touching where not other.active do other.active = true
      - adhere_to_wound
      - adhere_to_clot
      - when: active and chance(secretion)
        do: spawn(one_of(thrombin, serotonin))
      - let_go
      - wander
      - exit
  fibrinogen:
    radius: 0.3
    state: {active: false}
    rules: [activate, adhere_to_wound, adhere_to_clot, let_go, wander, exit]
  thrombin: {radius: 0.15, mass: 0.1, abstract: false, rules: [signal, wander, exit]}
  serotonin: {radius: 0.1, mass: 0.05, abstract: false, rules: [signal, wander, exit]}
  red_cell: {radius: 0.7, mass: 3, rules: [wander, exit]}
  white_cell: {radius: 0.9, mass: 6, rules: [wander, exit]}

sources:
  - {every: 15, in: emitter, add: {platelet: 2, fibrinogen: 2, red_cell: 0.5, white_cell: 0.1}}

events:
  - {from: 1000, until: 1499, set: {adhesion: false}, if: dissolve}

observers:
  adhesion: {validate: validate, schedule: fixed}    # the paper's

measures:
  clot: count(platelet or fibrinogen or red_cell where attached_to(wound))
  activated: count(platelet where active)
