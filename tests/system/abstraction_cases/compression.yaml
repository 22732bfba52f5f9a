# A soft packing under a rising load.
# right: faithful("height", "overlap")
parameters: {load: 0.01 + 0.004 * max(0, time - 10)}
space: {size: [20, 24], periodic: [true, false]}
time: {step: 0.01, steps: 5000}
contacts: {stiffness: 20}
types:
  cell:
    radius: one_of(0.45, 0.63)
    rules: [{do: "push([0, -load])"}]
start: [{add: {cell: 440}}]
observers: {adhesion: {}}
measures: {height: 2 * mean(position.y), z: mean(count(cell touching)), overlap: "mean(sum(radius + other.radius - other.distance over cell touching))"}
output: {series_every: 250}
