# A resting sheet is scratched, and crawls shut.
# right: faithful("in_wound", "speed")
space: {size: [400, 200], periodic: true}
time: {step: 0.01, steps: 3200}
contacts: {stiffness: 10}
regions: {scratch: {box: {from: [140, -1], to: [260, 201]}}}
types:
  cell:
    radius: 6
    cohesion: 3
    state: {angle: uniform(0, 2*pi)}
    rules:
      - do: ["angle += normal(0, sqrt(2 * 0.5 * dt))", "push(5 * [cos(angle), sin(angle)])"]
      # contact inhibition of locomotion: crawl away from the neighbours
      - do: push(-15 * mean(other.direction over cell within 16))
events: [{at: 800, when: inside(scratch), do: remove()}]
start: [{lattice: 10}]
observers: {adhesion: {}}
measures: {in_wound: count(inside(scratch)), speed: mean(speed)}
output: {series_every: 100}
