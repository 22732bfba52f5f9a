name: ants
description: >
  Ants search for food, and mark their way home with a scent that evaporates. Others follow it out to the food. With
  --set marking=0 there is no trail, and they bring in a small part as much.

parameters:
  ants: 200
  marking: 1        # the scent that a laden ant leaves in a step
  evaporation: 0.02 # its rate of decay
  faintest: 0.05    # the least that an ant can smell

space: {size: [100, 100]}
time: {steps: 1000}
contacts: false

regions:
  nest: {circle: {at: centre(), radius: 3}}
  territory: {circle: {at: centre(), radius: 48}}
  food:
    union:
      - circle: {at: [85, 60], radius: 3}
      - circle: {at: [25, 20], radius: 3}

substances:
  trail: {diffusion: 0.05, decay: evaporation, spacing: 1}

types:
  ant:
    state: {heading: random_direction(), laden: false, loads: 0}
    rules:
      # Of several rules that set the heading, the last stands.
      - when: not laden
        do: [move(heading), heading = unit(heading + 0.3 * random_direction())]
      # The gradient keeps an ant on the trail. It knows where home is, and so which way along it the food lies.
      - when: not laden and trail > faintest
        do: heading = unit(0.5 * unit(gradient(trail)) - direction_to(nest) + 0.3 * random_direction())
      - when: not inside(territory)
        do: heading = direction_to(territory)
      - when: inside(food)
        do: laden = true
      - when: laden
        do: [move(direction_to(nest)), secrete(trail, marking)]
      - when: laden and inside(nest)
        do: [laden = false, loads += 1]

start: [{add: {ant: ants}, in: nest}]

measures:
  delivered: sum(loads)
  on_trail: count(trail > faintest)
  scent: amount(trail)
