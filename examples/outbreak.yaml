name: outbreak
description: >
  A disease spreads in homes, schools, workplaces and at large, in steps of a day. The old are vaccinated first, and a
  lockdown begins whenever 1% are infectious. Each case's `infector` gives the tree of who infected whom.

parameters:
  agents: 100000
  households: outbreak/households.csv      # a row for each, with its members by decade of age
  programme: outbreak/vaccination.csv      # the least age that is offered the vaccine, from each date
  first_cases: 0.0005                      # as a share
  # The rate at which one infectious person infects each other one there, in a day.
  at_home: 0.08
  at_school: 0.0004
  at_work: 0.006
  at_large: 0.12 / agents
  mixing: 1                                # outside the home, as a share of the usual
  uptake: 0.85
  protection: 0.8

categories:
  stage: [susceptible, exposed, infectious, recovered, dead]
  vaccine: [refused, awaited, given]

tables:
  homes: {file: households}
  offered: {file: programme, after: hold}
  risk: {header: [age, death], rows: [[0, 0.0001], [40, 0.002], [60, 0.02], [80, 0.1]]}

time: {start: 2027-01-01, steps: 180}

types:
  person:
    state:
      age: 0
      home: none
      school: none
      work: none
      stage: exposed if chance(first_cases) else susceptible
      stage_ends: 0
      vaccine: awaited if chance(uptake) else refused
      infector: 0                          # an id, or 0 for a first case
    rules:
      - let:
          from_home: at_home * count(person with same home where other.stage == infectious)
          from_school: mixing * at_school * count(person with same school where other.stage == infectious)
          from_work: mixing * at_work * count(person with same work where other.stage == infectious)
          from_anyone: mixing * at_large * ill
          exposure: from_home + from_school + from_work + from_anyone
        when: stage == susceptible and at_rate(exposure * (1 - protection if vaccine == given else 1))
        do:
          - stage = exposed
          - stage_ends = time + gamma(4, 0.75)
          - >
            infector = one_of(any_one(person with same home where other.stage == infectious) weight from_home,
                              any_one(person with same school where other.stage == infectious) weight from_school,
                              any_one(person with same work where other.stage == infectious) weight from_work,
                              any_one(person anywhere where other.stage == infectious) weight from_anyone).id
      - when: stage == exposed and time >= stage_ends
        do: [stage = infectious, stage_ends = time + gamma(4, 1.25)]
      - when: stage == infectious and time >= stage_ends
        do: stage = dead if chance(risk.death(age)) else recovered
      - when: vaccine == awaited and age >= offered.age(time)
        do: vaccine = given

start:
  - add: {person: agents}
    draw:
      from: homes
      counts: {a_0_9: 0, a_10_19: 10, a_20_29: 20, a_30_39: 30, a_40_49: 40, a_50_59: 50, a_60_69: 60, a_70_79: 70, a_80: 80}
    set:
      age: drawn.column + floor(uniform(0, 10))
      home: drawn.group
      school: floor(home / 1000) if 5 <= age < 18 else none             # one for each thousand homes
      work: floor(uniform(0, agents / 40)) if 18 <= age < 65 else none  # anywhere, of about twenty people

events:
  - {when: ill >= 0.01 * agents, lasts: 28, set: {mixing: 0.2}}

measures:
  ill: count(stage == infectious)
  ever_ill: count(stage != susceptible)
  deaths: count(stage == dead)
  vaccinated: count(vaccine == given)
  locked_down: mixing < 1
