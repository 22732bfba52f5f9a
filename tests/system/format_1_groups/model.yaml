name: herd
space: {size: [40, 10], periodic: true}
contacts: false
time: {steps: 100}
types:
  deer:
    state: {born_with: uniform(1, 2), hunger: born_with, fat: born_with, lame: chance(0.3)}
    rules: [do: random_walk(0.05)]
processes:
  needs: {threshold: 1, rules: [do: [hunger += 0.02 if lame else 0.01, fat *= 0.99]]}
start: [{add: {deer: 80}}]
observers: {sharing: {distance: 12, every: 10, classes: {stores: {of: fat, by: sum}}}}
measures: {hungry: mean(hunger)}
output: {series_every: 25}
