# Straight bead-spring chains coil up by heat.
# right: faithful("end_to_end2")
space: {size: [200, 200], periodic: true}
time: {step: 0.005, steps: 30000}
motion: {temperature: 1}
contacts: {stiffness: 40}
bonds: {link: {stiffness: 40, strength: 200, length: 0.9, most: 2}}
types:
  bead:
    radius: 0.5
    state: {chain: floor(position.y / 10), k: floor(position.x)}
    rules:
      - {at: 1, when: floor(position.y) % 10 != 0, do: remove()}
      - {at: 1, when: floor(position.y) % 10 == 0, do: "for bead within 1.1 where other.k != k do bond(link, other)"}
start: [{lattice: 1, in: {box: {from: [0, 0], to: [20, 200]}}}]
observers: {adhesion: {}}
measures:
  end_to_end2: mean(sum(other.distance^2 over bead within 30 where other.chain == chain and other.k == 19) over bead where k == 0)
  bonds: sum(link.count) / 2
output: {series_every: 1000}
