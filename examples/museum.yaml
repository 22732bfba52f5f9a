name: museum
description: >
  The museum of Vizzari et al., of about 2,000 sites. Visitors make for the kind of exhibit that they wish to see, and
  look at it for a while. The curious are drawn to a guide's commentary, and some stop to talk.

parameters:
  scale: 1                       # multiplies the sites and the people
  across: max(round(3 * sqrt(scale)), 1)
  rooms: "[across, max(round(6 * scale / across), 1)]"
  room: [8.8, 8.8]

floor:
  difference:
    - box: {from: [0, 0], to: "8.8 * rooms"}
    - {repeat: {polygon: [[0, 0], [6, 0], [6, 0.3], [0.3, 0.3], [0.3, 6], [0, 6]]}, times: rooms, every: room}
sites: {lattice: hexagonal, spacing: 0.5}
time: {step: 0.4, steps: 1000}

regions:
  canvases: {repeat: {box: {from: [0.3, 1.5], to: [1, 5.5]}}, times: rooms, every: room}
  statues: {repeat: {box: {from: [4, 4], to: [6, 6]}}, times: rooms, every: room}
  cases: {repeat: {box: {from: [1.5, 0.3], to: [5.5, 1]}}, times: rooms, every: room}

fields:
  paintings: {sources: {in: canvases, intensity: 20}}
  sculpture: {sources: {in: statues, intensity: 20}}
  relics: {sources: {in: cases, intensity: 20}}
  commentary: {range: 1.5, diffusion: intensity / (1 + distance), compose: sum}

types:
  visitor:
    radius: 0.2
    state:
      wish: one_of(1, 2, 3)
      busy: 0                    # seconds for which it stands and looks, or talks
      curiosity: uniform(0, 1)
      seen: 0
      talks: 0
    perceives:
      commentary: {receptiveness: curiosity, threshold: 1}
    rules:
      - {when: busy > 0, do: busy -= dt}
      - let: {lure: here.paintings if wish == 1 else here.sculpture if wish == 2 else here.relics}
        when: busy <= 0 and lure > 19.4
        do: [busy = exponential(10), seen += 1, "wish = (wish + one_of(0, 1)) % 3 + 1"]
      - when: busy <= 0
        do: transport(there.commentary + (there.paintings if wish == 1 else there.sculpture if wish == 2 else there.relics))
      - let: {friend: any_one(visitor adjacent where other.busy <= 0)}
        when: busy <= 0 and chance(0.01) and react(friend)
        do: [busy = 8, friend.busy = 8, talks += 1, friend.talks += 1]
  guide:
    radius: 0.2
    rules: [do: [transport(), "emit(commentary, 4)"]]

start: [{add: {visitor: 495 * scale, guide: 5 * scale}}]
measures:
  exhibits_seen: mean(seen)
  conversations: sum(talks) / 2
  listening: count(visitor where here.commentary.perceived)

output: {series_every: 10}
