# A clot's stalk is cut, and the flow should carry its head away.
# right: faithful("held", "head_x")
space: {size: [120, 30]}
time: {step: 0.01, steps: 4000}
contacts: {stiffness: 20}
regions:
  bed: {box: {from: [-1, -1], to: [121, 1]}}
  clot: {box: {from: [10, 1], to: [22, 19]}}
  cut: {box: {from: [0, 5], to: [120, 9]}}
walls: [{outside: bed}]
flows: [{from: 1000, velocity: "[1, 0]"}]
bonds: {fibrin: {stiffness: 20, strength: 10}}
types:
  platelet:
    radius: 0.52
    mass: 0 if position.y < 2 else 1
    rules:
      - {at: 1, do: "for platelet touching do bond(fibrin, other)"}
      - {at: 1000, when: inside(cut), do: remove()}
start: [{lattice: 1, in: clot}]
observers: {adhesion: {}}
measures: {held: count(attached_to(bed)), head_x: mean(position.x where position.y > 8)}
output: {series_every: 100}
