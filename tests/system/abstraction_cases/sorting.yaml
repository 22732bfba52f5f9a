# Two kinds of cell sort by differential adhesion.
# right: faithful("mixed_contacts")
space: {size: [50, 50]}
time: {step: 0.01, steps: 12000}
motion: {temperature: 0.08}
contacts: {stiffness: 20}
types:
  ecto: {radius: 0.5, cohesion: 2.2}
  endo: {radius: 0.5, cohesion: 4}
start: [{add: {ecto: 250, endo: 250}, in: {circle: {at: centre(), radius: 10.5}}}]
observers: {adhesion: {}}
measures:
  mixed_contacts: sum(count(ecto touching) over endo)
  endo_contacts: sum(count(endo touching) over endo) / 2
output: {series_every: 500}
