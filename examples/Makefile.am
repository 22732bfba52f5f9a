nobase_dist_pkgdata_DATA = \
  examples/aggregation.yaml \
  examples/ants.yaml \
  examples/boids.yaml \
  examples/bottleneck.yaml \
  examples/circles.yaml \
  examples/city.yaml \
  examples/coagulation.yaml \
  examples/epidemic.yaml \
  examples/evacuation.yaml \
  examples/hall.yaml \
  examples/highway.yaml \
  examples/museum.yaml \
  examples/meshes/artery.stl \
  examples/neurons/neurons.c \
  examples/neurons/neurons.yaml \
  examples/predators.yaml \
  examples/ring.yaml \
  examples/rumour.yaml \
  examples/schelling.yaml \
  examples/office.wkt \
  examples/spheres.yaml \
  examples/spheroid.yaml \
  examples/stadium.yaml \
  examples/subway.yaml \
  examples/thrombus.yaml \
  examples/town.yaml \
  examples/vessel.yaml
