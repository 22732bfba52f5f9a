name: occlusion
description: >
  A thrombus grows on a wound in a venule, under a fixed pressure, until it stops the flow. Platelets that come near
  it turn sticky only after a delay, so a faster flow brings more of them but carries more of them past. Lengths are
  in micrometres, times in seconds, forces in piconewtons and pressures in pascals.

parameters:
  shear: 60                  # at the wall of the open vessel, a second
  diameter: 24
  length: 100
  platelets: 300000          # in a microlitre
  delay: 0.15                # from being stimulated to being sticky, on average
  reach: 5                   # of the agonists that the wound and the thrombus release
  duration: 300
  viscosity: 0.0035          # of blood, in pascal seconds
  density: 1.06e-9           # 1,060 kg in a cubic metre
  open_flow: pi * diameter^3 * shear / 32

space: {origin: [0, -diameter / 2, -diameter / 2], size: [length, diameter, diameter]}
# A platelet on the axis moves by a micrometre in a step.
time: {step: "min(4 / (shear * diameter), delay / 20)", duration: duration}

regions:
  lumen: {cylinder: {from: [0, 0, 0], to: [length, 0, 0], radius: diameter / 2}}
  upstream: {ends: lumen, nearest: [0, 0, 0]}
  downstream: {ends: lumen, except: upstream}
  wound: {difference: [{sphere: {at: [0.6 * length, -diameter / 2, 0], radius: 10}}, lumen]}

walls: [{inside: lumen}]

fluid:
  viscosity: viscosity / density
  density: density
  spacing: 1.5
  openings:
    inlet: {in: upstream, pressure: 4 * viscosity * shear * length / diameter}
    outlet: {in: downstream, pressure: 0}

types:
  platelet:
    radius: 1.25
    state: {stimulated: false, wait: "delay * uniform(0.5, 1.5)", firm: false}
    rules:
      # Red cells jostle platelets, in proportion to the shear.
      - {when: not firm, do: diffuse(0.2 * shear * inlet.flow_rate / open_flow)}
      - when: not stimulated and (distance_to(wound) < reach or any(platelet within reach where other.firm))
        do: stimulated = true
      - {when: stimulated and wait > 0, do: wait -= dt}
      # The wound binds a platelet at once. One that adheres spreads out.
      - when: not firm and (touching(wound) or (wait <= 0 and touching(platelet where other.firm)))
        do: [firm = true, mass = 0, radius = 2]

start: [{add: {platelet: platelets * 1e-9 * volume(lumen)}}]
sources: [{through: inlet, concentration: {platelet: platelets * 1e-9}}]

observers:
  adhesion: {}

measures:
  clot: count(firm)
  flow_rate: outlet.flow_rate
  growth_rate: clot / max(time, dt)

stop: flow_rate < 0.05 * open_flow
output: {series_every: 100}
