name: households
description: >
  Heat pumps spread through a town, in steps of a week. A household's attitude follows those of its neighbours, of whom
  the nearer count for more, and a campaign warms the centre. The keener it is, the likelier it is to install one.

parameters:
  agents: 20000
  side: sqrt(agents / 0.002)     # in metres, at 20 households to the hectare
  centre: "[side, side] / 2"

space: {size: [side, side]}
contacts: false
time: {step: 1, steps: 520}

types:
  household:
    state:
      attitude: normal(0, 1)
      openness: uniform(0.002, 0.02)    # to others, in a week
      thrift: uniform(0, 2)
      installed: false
    rules:
      - {when: length(position - centre) < side / 4, do: attitude += 0.004}
      - {when: not installed and chance(0.01 / (1 + exp(2 * (thrift - attitude)))), do: installed = true}

processes:
  opinion:
    rules:
      - let:
          heard: sum(other.attitude * exp(-other.distance / 75) over household within 150)
          voices: sum(exp(-other.distance / 75) over household within 150)
        do: attitude += openness * (heard / max(voices, 1) - attitude)

start: [{add: {household: agents}}]
observers: {sharing: {}}

measures:
  installations: count(installed)
  keen: count(attitude > 1)
  dissent: mean(attitude * attitude)

output: {series_every: 13}
