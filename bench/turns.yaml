description: A voter model or an SIS epidemic on a graph from files, whose agents act in a random order.
parameters: {nodes: nodes.csv, arcs: arcs.csv, agents: 1000, votes: false, moves: false}
sites: {nodes: nodes, arcs: arcs}
order: random
time: {steps: 10}
types:
  person:
    state: {marked: chance(0.5)}
    rules:
      - if: votes
        do: marked = any_one(person adjacent).marked
      - if: not votes
        when: marked and chance(0.2)
        do: marked = false
      - if: not votes
        when: not marked and chance(1 - 0.85 ^ count(person adjacent where other.marked))
        do: marked = true
      - if: moves
        do: transport()
start: [{add: {person: agents}}]
measures: {share: mean(marked)}
