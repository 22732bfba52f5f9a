nobase_dist_pkgdata_DATA = \
  examples/aggregation.yaml \
  examples/boids.yaml \
  examples/circles.yaml \
  examples/coagulation.yaml \
  examples/epidemic.yaml \
  examples/meshes/artery.stl \
  examples/neurons/neurons.c \
  examples/neurons/neurons.yaml \
  examples/spheres.yaml \
  examples/vessel.yaml
