# A virus spreads from cell to cell in a monolayer.
# right: faithful("plaque")
parameters: {rate: 1.0}
space: {size: [400, 400], periodic: true}
time: {step: 0.01, steps: 2400}
contacts: {stiffness: 10}
types:
  cell:
    radius: 5.6
    cohesion: 2
    state: {infected: length(position - centre()) < 12}
    rules:
      - when: not infected and touching(cell where other.infected) and chance(rate * dt)
        do: infected = true
start: [{lattice: 10}]
observers: {adhesion: {}}
measures: {plaque: count(infected)}
output: {series_every: 100}
