name: subway
description: >
  A station that starts empty, after Navarro et al. Travellers buy tickets, drinks and snacks, draw cash, and pass the
  barriers to the trains. When it is crowded, those who cannot get to a machine grow nervous and leave.

parameters:
  micro: 0
  meso: 1
  macro: 2
  detail: meso
  agents: 300                    # about how many it comes to hold
  largest: 15                    # group
  alarm_at: 1000000              # in steps of 0.1 s
  stay: 130                      # seconds, as a rule

floor:
  difference:
    - box: {from: [0, 0], to: [90, 40]}
    - {repeat: {box: {from: [60, 0], to: [61, 1.5]}}, times: [1, 15], every: [1, 2.75]}
time: {step: 0.1, steps: 4000}

objects:
  station: {shape: {box: {from: [0, 0], to: [90, 40]}}, solid: false, state: {left_nervous: 0}}
  ticket_machines: {shape: {box: {from: [20, 39], to: [28, 40]}}, capacity: 6, queue: {from: [24, 36], to: [44, 34]}}
  drink_machine: {shape: {box: {from: [18, 0], to: [21, 1]}}, capacity: 2, queue: {from: [19, 3], to: [8, 5]},
                  state: {broken: false}}
  snack_machine: {shape: {box: {from: [34, 0], to: [37, 1]}}, capacity: 2, queue: {from: [35, 3], to: [24, 5]}}
  cash_machines: {shape: {box: {from: [50, 0], to: [53, 1]}}, capacity: 2, queue: {from: [51, 3], to: [40, 5]}}
  barriers:
    shape: {repeat: {box: {from: [60.4, 1.9], to: [60.6, 2.35]}}, times: [1, 14], every: [1, 2.75]}
    solid: false
    capacity: 28
regions:
  entrances: {repeat: {box: {from: [1, 9], to: [5, 15]}}, times: [1, 2], every: [1, 16]}
  exits: {repeat: {box: {from: [0, 0], to: [2, 4]}}, times: [1, 2], every: [1, 36]}
  hall: {repeat: {box: {from: [12, 10], to: [20, 16]}}, times: [3, 2], every: [14, 12]}
  benches: {box: {from: [46, 37], to: [56, 40]}}
  platform: {box: {from: [78, 0], to: [90, 40]}}

stimuli:
  alarm: {audible: {for: 10, loudness: 85}}

plans:
  leave: [go_to: exits, do: remove()]

types:
  traveller:
    state:
      temper: uniform(0, 1)      # traits
      patience: uniform(30, 90)  # seconds
      handy: chance(0.02)
      has_ticket: chance(0.85)   # belongings
      money: exponential(60)
      thirst: uniform(0, 1.06)   # needs, which press from 1
      hunger: uniform(0, 1.04)
      fatigue: uniform(0, 1.04)
      meets: chance(0.05)
      spare: uniform(0, 60)      # seconds before it makes for the train
      stress: 0                  # emotions
      fear: 0
      anger: 0
      crowding: 0                # percepts
      held_up: 0
      through: false
      gave_up: false
    walks: {speed: clamp(normal(1.34, 0.2), 0.7, 2)}
    senses: {vision: {range: 4, angle: 160}, hearing: {threshold: 60}, memory: 20}
    persistence: 1.3
    drives:
      wander: {urge: 0.5, plan: [{go_to: hall, choose: any}, wait: exponential(5)]}
      take_train:
        urge: 2 if through else (0.9 if has_ticket and spare < 0 else 0)
        plan:
          - {use: barriers, for: 1, until: through}
          - do: through = true
          - go_to: platform
          - wait: 60 - time % 60
          - do: remove()
      buy_ticket:
        urge: 0 if has_ticket or money < 3 else 1.1
        plan: [queue: ticket_machines, {use: ticket_machines, for: 15}, do: [has_ticket = true, money -= 3]]
      withdraw:
        urge: 1.2 if money < 3 else 0
        plan: [queue: cash_machines, {use: cash_machines, for: 20}, do: money += 60]
      drink:
        urge: thirst if thirst > 1 and money > 5 and not drink_machine.broken else 0
        plan: [queue: drink_machine, {use: drink_machine, for: 8}, do: [thirst = 0, money -= 2]]
      eat:
        urge: hunger if hunger > 1 and money > 5 else 0
        plan: [queue: snack_machine, {use: snack_machine, for: 10}, do: [hunger = 0, money -= 2]]
      rest: {urge: fatigue if fatigue > 1 else 0, plan: [go_to: benches, wait: 30, do: fatigue = 0]}
      meet: {urge: 0.95 if meets else 0, plan: [go_to: hall, wait: exponential(30), do: meets = false]}
      destroy:
        urge: 3 * anger if anger > 0.6 and not through and not drink_machine.broken else 0
        plan: [go_to: drink_machine, wait: 3, do: [drink_machine.broken = true, anger = 0]]
      repair:
        urge: 1.3 if handy and drink_machine.broken else 0
        plan: [go_to: drink_machine, wait: 20, do: drink_machine.broken = false]
      give_up:
        urge: 5 if (stress > 1 or gave_up) and not through else 0
        plan: [do: gave_up = true, go_to: exits, do: [station.left_nervous += 1, remove()]]
      flee: {urge: 10 * fear if fear > 0.3 else 0, plan: leave}

processes:
  perception:
    threshold: 1 if detail == macro else infinity
    rules:
      - do:
          - crowding = count(traveller in sight)
          - held_up = 1 if queuing() or (speed < 0.3 and not walk.arrived) else 0
  needs:
    threshold: 1
    rules:
      - do: [thirst += dt / 14400 * (1 + stress), hunger += dt / 21600, fatigue += dt / 28800 * (0.5 + speed), spare -= dt]
  emotion:
    threshold: 1
    rules:
      - do:
          - stress += dt * ((held_up + 0.3 * tanh(crowding / 30)) / patience - stress / 300)
          - fear += dt / 3 * ((1 if alarm.heard else 0) - fear)
          - anger += dt / 30 * (temper * stress - anger)
  decision: {threshold: 1, includes: drives}
  planning: {threshold: 1, includes: plans}
  navigation: {threshold: 1 if detail == macro else infinity, includes: walking}

sources: [{add: {traveller: agents * 0.1 / stay}, in: entrances}]
events: [{at: alarm_at, emit: {alarm: [30, 20]}}]

observers:
  sharing:
    enabled: detail != micro
    largest: largest
    interest: [{near: alarm, within: 18}]

measures:
  uses: ticket_machines.uses + drink_machine.uses + snack_machine.uses + cash_machines.uses + barriers.uses
  left_nervous: station.left_nervous
  in_line: count(queuing())
  stressed: mean(stress)

output: {series_every: 50}
