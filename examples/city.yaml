name: city
description: >
  People with a dozen motivations in a city, after Navarro et al. Most stroll, and a few take the train. At meso
  detail, groups share what it pays to share of their minds; at macro, they also look and walk as one.

parameters:
  micro: 0
  meso: 1
  macro: 2
  detail: meso
  agents: 10000
  largest: 25                    # group
  planning_threshold: 1          # above 1, loose groups share their minds but keep their own plans
  brawl_at: 1500                 # in steps of 0.1 s
  side: sqrt(agents / 0.05)
  blocks: 2 * clamp(round(side / 80), 1, 10)
  pitch: side / blocks
  corners: "[blocks / 2, blocks / 2]"
  pairs: "[2, 2] * pitch"
  hour: 3600

floor: {box: {from: [0, 0], to: [side, side]}}
time: {step: 0.1, steps: 3000}

objects:
  houses:
    shape: {repeat: {box: {from: "[0.3, 0.3] * pitch", to: "[0.7, 0.7] * pitch"}}, times: [blocks, blocks],
            every: [pitch, pitch]}
  # Each of these is one object in many places, with room for as many at once as the city needs.
  drink_machines:
    shape: {repeat: {box: {from: "[0.35, 0.7] * pitch", to: "[0.45, 0.7] * pitch + [0, 1]"}}, times: corners, every: pairs}
    capacity: ceil(agents / 250)
    state: {broken: 0}
  snack_machines:
    shape: {repeat: {box: {from: "[1.35, 0.7] * pitch", to: "[1.45, 0.7] * pitch + [0, 1]"}}, times: corners, every: pairs}
    capacity: ceil(agents / 250)
  cash_machines:
    shape: {repeat: {box: {from: "[0.35, 1.7] * pitch", to: "[0.45, 1.7] * pitch + [0, 1]"}}, times: corners, every: pairs}
    capacity: ceil(agents / 250)
  subway_gates:
    shape: {repeat: {box: {from: "[1.35, 1.7] * pitch", to: "[1.55, 1.7] * pitch + [0, 1]"}}, times: corners, every: pairs}
    capacity: ceil(agents / 250)
regions:
  squares: {repeat: {box: {from: "[0.8, 0.8] * pitch", to: "[1.2, 1.2] * pitch"}}, times: corners, every: pairs}
  benches: {repeat: {box: {from: "[0.22, 0.3] * pitch", to: "[0.29, 0.7] * pitch"}}, times: corners, every: pairs}
  shops: {repeat: {box: {from: "[1.22, 1.3] * pitch", to: "[1.29, 1.7] * pitch"}}, times: corners, every: pairs}
  doors: {repeat: {box: {from: "[1.71, 0.3] * pitch", to: "[1.75, 0.7] * pitch"}}, times: corners, every: pairs}

stimuli:
  brawl: {visible: {for: 30, range: 25}, audible: {for: 30, loudness: 85}}

types:
  person:
    state:
      temper: uniform(0, 1)      # traits
      sociability: uniform(0, 1)
      courage: uniform(0, 1)
      handy: chance(0.002)
      money: uniform(5, 200)
      thirst: uniform(0, 1)      # needs, which press from 1
      hunger: uniform(0, 1)
      fatigue: uniform(0, 1)
      loneliness: uniform(0, 1)
      wants: uniform(0, 1)
      work_in: uniform(0, 12 * hour)
      home_in: uniform(0, 12 * hour)
      stress: 0                  # emotions
      fear: 0
      anger: 0
      joy: 0.5
      crowding: 0                # percepts
      hurry: 0
    walks: {speed: clamp(normal(1.34, 0.2), 0.7, 2)}
    senses: {vision: {range: 6, angle: 160}, hearing: {threshold: 60}, memory: 20}
    persistence: 1.1
    drives:
      stroll: {urge: 1, plan: [{go_to: squares, choose: any}]}
      drink: {urge: thirst * (1 if money > 2 else 0),
              plan: [{use: drink_machines, for: 8}, do: [thirst = 0, money -= 2, joy += 0.1]]}
      eat: {urge: hunger * (1 if money > 5 else 0),
            plan: [{use: snack_machines, for: 12}, do: [hunger = 0, money -= 5, joy += 0.1]]}
      withdraw: {urge: 8 / max(money, 1), plan: [{use: cash_machines, for: 25}, do: money += 100]}
      rest: {urge: fatigue * (1 + 0.1 * stress), plan: [{go_to: benches, choose: nearest}, wait: 60, do: fatigue = 0]}
      chat: {urge: loneliness, plan: [{go_to: squares, choose: nearest}, wait: 45, do: [loneliness = 0, joy += 0.2]]}
      shop: {urge: wants * (1 if money > 20 else 0),
             plan: [{go_to: shops, choose: nearest}, wait: 40, do: [wants = 0, money -= 20, joy += 0.2]]}
      work: {urge: 1 - work_in / 600, plan: [{use: subway_gates, for: 2}, do: remove()]}
      go_home: {urge: 1 - home_in / 600, plan: [{go_to: doors, choose: nearest}, do: remove()]}
      destroy: {urge: anger * (1.2 - joy),
                plan: [{use: drink_machines, for: 5}, do: [drink_machines.broken += 1, anger = 0]]}
      repair: {urge: 1.2 if handy and drink_machines.broken > 0 else 0,
               plan: [{use: drink_machines, for: 30}, do: drink_machines.broken = max(drink_machines.broken - 1, 0)]}
      flee: {urge: 3 * fear, plan: [{go_to: doors, choose: nearest}, wait: 20, do: fear = 0]}

processes:
  perception:
    threshold: 1 if detail == macro else infinity
    rules:
      - do: [crowding = count(person in sight), hurry = mean(length(other.velocity) over person in sight)]
  needs:
    threshold: 1
    rules:
      - do:
          - thirst += dt / (4 * hour) * (1 + stress)
          - hunger += dt / (6 * hour)
          - fatigue += dt / (8 * hour) * (0.5 + speed)
          - loneliness += dt / (4 * hour) * sociability * exp(-crowding / 10)
          - wants += dt / (8 * hour) * (0.5 + joy)
          - work_in -= dt
          - home_in -= dt
  emotion:
    threshold: 1
    rules:
      - let:
          pressed: tanh(max(crowding - 8 - 10 * sociability, 0) / 10)
          unmet: max(thirst, hunger, fatigue, 0.8) - 0.8
          threat: (1 if brawl.known else 0) + max(hurry - 2, 0)
        do:
          - stress += dt / 60 * (pressed + unmet + fear - stress)
          - fear += dt / 5 * (threat * (1 - courage) - fear)
          - anger += dt / 120 * (2 * temper * stress - anger)
          - joy += dt / 300 * (1 / (1 + exp(4 * stress + 2 * loneliness - 2)) - joy)
  decision: {threshold: 1, includes: drives}
  planning: {threshold: planning_threshold, includes: plans}
  navigation: {threshold: planning_threshold if detail == macro else infinity, includes: walking}

start: [{add: {person: agents}}]
sources: [{add: {person: agents * 0.1 / (6 * hour)}, in: doors}]
events: [{at: brawl_at, emit: {brawl: "[1, 1] * pitch"}}]

observers:
  sharing:
    enabled: detail != micro
    largest: largest
    interest: [{near: brawl, within: 25}]

measures:
  uses: drink_machines.uses + snack_machines.uses + cash_machines.uses + subway_gates.uses
  stressed: mean(stress)
  afraid: count(fear > 0.3)
  pace: mean(speed)

output: {series_every: 50}
