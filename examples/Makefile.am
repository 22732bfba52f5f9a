nobase_dist_pkgdata_DATA = \
  examples/boids.yaml \
  examples/circles.yaml \
  examples/epidemic.yaml \
  examples/spheres.yaml
