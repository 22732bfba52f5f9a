name: vessel
description: >
  A clot grows on a wound in any vessel. A fixed pressure drives the blood in by the widest end and out by the
  others. Platelets that have stuck release thrombin, which activates those that pass, turns fibrinogen into fibrin,
  and is washed away. Positions are in the mesh's own units, and the agents are sized so that the lumen holds the
  number asked for. So they are far larger than in life, and what has stuck never comes loose.

parameters:
  mesh: meshes/artery.stl
  agents: 5000
  secretion: 0.03                              # thrombin from a stuck platelet; a concentration of 1 activates
  reynolds: 10                                 # across the widest end, at `speed`
  size: cbrt(volume(lumen) * 0.5 / agents)     # at which agents fill a sixth of the lumen
  speed: 8 * size                              # the mean, were the vessel a straight pipe as wide as its inlet
  bore: sqrt(end_area(lumen, 1) / pi)          # the radius of the widest end, and of the narrowest
  neck: sqrt(end_area(lumen, end_count(lumen)) / pi)
  viscosity: 2 * bore * speed / reynolds
  spacing: min(neck / 4, 3 * size)
  mixing: speed * size / 25                    # the diffusion that tumbling red cells bring about
  site: surface_point(lumen, centre(lumen))
  fibrinogens: round(0.44 * agents)
  red_cells: round(0.1 * agents)
  white_cells: round(0.02 * agents)
  platelets: agents - fibrinogens - red_cells - white_cells

space: {fit: lumen}
# Smaller agents take smaller steps, so the blood needs more of them to travel as far.
time: {step: 0.01, steps: round(1000 * cbrt(max(1, agents / 5000)))}
# Against Stokes's drag on a platelet, an overlap fades at a rate of 30.
contacts: {stiffness: 30 * 6 * pi * viscosity * 0.35 * size, friction: 0.3}

regions:
  lumen: {mesh: mesh}
  upstream: {ends: lumen, number: 1}
  downstream: {ends: lumen, except: upstream}
  injury: {sphere: {at: site, radius: 0.7 * bore}}
  wound: {difference: [injury, lumen]}           # the patch of wall within the injury

walls: [{inside: lumen}]

fluid:
  viscosity: viscosity
  spacing: spacing
  openings:
    inlet: {in: upstream, pressure: 8 * viscosity * speed * length(extent(lumen)) / bore ^ 2}    # Poiseuille's law
    outlet: {in: downstream, pressure: 0}

substances:
  thrombin: {diffusion: mixing, decay: 0.5 * speed / bore}

behaviours:
  adhere:
    when: mass > 0 and active and (touching(wound) or touching(platelet or fibrinogen where other.mass == 0))
    do: mass = 0
  wander: {when: mass > 0, do: diffuse(mixing)}

types:
  platelet:
    radius: 0.35 * size
    state: {active: false}
    rules:
      - {when: not active and (thrombin > 1 or touching(wound)), do: active = true}
      - adhere
      - {when: mass == 0, do: "secrete(thrombin, 50 * secretion * speed * size ^ 2)"}
      - wander
  fibrinogen:
    radius: 0.3 * size
    state: {active: false}                       # true once it is fibrin
    rules: [{when: not active and thrombin > 1, do: active = true}, adhere, wander]
  red_cell: {radius: 0.7 * size, rules: [wander]}
  white_cell: {radius: 0.9 * size, rules: [wander]}

start:
  - add: {platelet: platelets, fibrinogen: fibrinogens, red_cell: red_cells, white_cell: white_cells}

sources:
  - through: inlet
    concentration:
      platelet: platelets / volume(lumen)
      fibrinogen: fibrinogens / volume(lumen)
      red_cell: red_cells / volume(lumen)
      white_cell: white_cells / volume(lumen)

observers:
  adhesion: {}

measures:
  clot: count(platelet or fibrinogen or red_cell where attached_to(wound))
  activated: count(platelet where active)
  leaked: count(not inside(lumen))
  flow_rate: outlet.flow_rate

output: {series_every: 20}
