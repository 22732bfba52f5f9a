name: boids
description: Birds that keep apart, fly alike and stay together (Reynolds, "Flocks, herds and schools").

parameters:
  agents: 2000
  sight: 3
  cruise: 2                      # the speed that a bird likes

space: {size: sqrt(agents * 4), dimensions: 2, periodic: true}
time: {step: 0.1, steps: 500}
motion: {dynamics: inertial}

types:
  bird:
    velocity: cruise * random_direction()
    rules:
      - let:
          apart: sum(other.direction * (other.distance - 1) over bird within sight where other.distance < 1)
          alike: mean(other.velocity - velocity over bird within sight)
          together: mean(other.offset over bird within sight)
        do: push(limit(3 * apart + alike + 0.2 * together, 4))
      - do: push(unit(velocity) * (cruise - speed))

start: [{add: {bird: agents}}]

measures:
  alignment: length(mean(unit(velocity)))    # 0 in disorder, 1 when all fly one way
  flockmates: mean(count(bird within sight))

output: {series_every: 10}
