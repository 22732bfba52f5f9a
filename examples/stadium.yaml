name: stadium
description: >
  A stand above a concourse. Some fans queue at a kiosk, until an announcement sends all to the gates. Stewards open
  the side gates, and the middle one jams shut.

parameters:
  agents: 1500
  thirsty: 0.05
  announced_at: 1200             # in steps of 0.05 s
  jams_at: 2400

floors:
  concourse:
    height: 0
    plan:
      union:
        - box: {from: [0, 0], to: [80, 20]}
        - {repeat: {box: {from: [8.5, -6], to: [11.5, 0]}}, times: [3, 1], every: [30, 0]}
  stand:
    height: 4.5
    plan:
      difference:
        - box: {from: [0, 29], to: [80, 52]}
        - {repeat: {box: {from: [2, 33], to: [18, 33.4]}}, times: [4, 12], every: [20, 1.5]}
stairs:
  - {from: [10, 20], to: [10, 29], width: 2.4}
  - {from: [30, 20], to: [30, 29], width: 2.4}
  - {from: [50, 20], to: [50, 29], width: 2.4}
  - {from: [70, 20], to: [70, 29], width: 2.4}
time: {steps: 20000}

objects:
  west_gate: {floor: concourse, shape: {box: {from: [8, -1.2], to: [12, -1]}}}
  main_gate: {floor: concourse, shape: {box: {from: [38, -1.2], to: [42, -1]}}, open: true}
  east_gate: {floor: concourse, shape: {box: {from: [68, -1.2], to: [72, -1]}}}
  kiosk:
    floor: concourse
    shape: {box: {from: [38, 17], to: [42, 20]}}
    capacity: 3
    queue: {from: [40, 15], to: [40, 4]}
    state: {sold: 0}
regions:
  seats: {floor: stand, box: {from: [0, 33], to: [80, 52]}}
  lodge: {floor: concourse, box: {from: [30, 2], to: [34, 6]}}
  street: {floor: concourse, box: {from: [0, -6], to: [80, -5]}}
lines:
  west: {floor: concourse, from: [8, -3], to: [12, -3]}
  middle: {floor: concourse, from: [38, -3], to: [42, -3]}
  east: {floor: concourse, from: [68, -3], to: [72, -3]}

stimuli:
  announcement: {audible: {for: 5, loudness: 110, wall_loss: 0}}

plans:
  leave: [go_to: street, do: remove()]

types:
  fan:
    state: {wants_drink: chance(thirsty)}
    walks: true
    senses: {hearing: true, memory: 3600}
    goals:
      - when: announcement.heard
        plan: [wait: uniform(2, 20), go_to: street, do: remove()]
      - when: wants_drink
        plan:
          - queue: kiosk
          - {use: kiosk, for: 6}
          - do: kiosk.sold += 1
          - go_to: seats
  steward:
    state: {goes_west: false}
    walks: {speed: 2}
    senses: {hearing: true, memory: 3600}
    goals:
      - {when: announcement.heard and goes_west, plan: [open: west_gate]}
      - {when: announcement.heard and not goes_west, plan: [open: east_gate]}
      - {when: announcement.heard, plan: leave}

norms:
  anyone: {parameters: {walk.speed: [0.5, 2.2]}}
  adult:
    reference: anyone
    parameters: {walk.speed: {domain: [1, 1.8], default: 1.4, deviation: 0.2}}
    violation_rate: 0.05         # some dawdle, and some rush
    largest_gap: 0.6
  elder:
    reference: anyone
    parameters: {walk.speed: {domain: [0.6, 1.4], default: 1.05, deviation: 0.2}}
  child:
    reference: anyone
    parameters: {walk.speed: [0.8, 1.5]}
    properties: {radius: 0.16}

start:
  - {add: {fan: agents}, in: seats, profiles: {adult: 75%, elder: 15%, child: 10%}}
  - {add: {steward: 2}, in: lodge, set: {goes_west: id % 2 == 0}}

events:
  - {at: announced_at, emit: {announcement: [40, 30, 4.5]}}
  - {at: jams_at, set: {main_gate.open: false}}

measures:
  unusual: count(not norm.conforms)
  upstairs: count(fan where position.z > 4)
  in_line: count(fan where queuing(kiosk))
  sold: kiosk.sold
  by_west: west.count
  by_middle: middle.count
  by_east: east.count

stop: count() == 0
output: {series_every: 20}
