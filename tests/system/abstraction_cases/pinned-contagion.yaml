# A state spreads by touch among pinned cells.
# right: run().infected == 900 and run().subsumed > 800
space: {size: [30, 30], periodic: true}
time: {step: 0.01, steps: 1500}
types:
  cell:
    radius: 0.55
    mass: 0
    state: {ill: false}
    rules:
      - {at: 800, when: id == 1, do: ill = true}
      - {when: not ill and touching(cell where other.ill), do: ill = true}
start: [{lattice: 1}]
observers: {adhesion: {}}
measures: {infected: count(ill)}
