EXTRA_DIST += \
  bench/__init__.py \
  bench/__main__.py \
  bench/abstraction.py \
  bench/against.py \
  bench/bandwidth.c \
  bench/circles.c \
  bench/circles.py \
  bench/detail.py \
  bench/diffusion.py \
  bench/earlier.py \
  bench/engine.py \
  bench/fluid.py \
  bench/fluid.yaml \
  bench/harness.py \
  bench/highway.py \
  bench/highway.yaml \
  bench/highway_grid.yaml \
  bench/households.yaml \
  bench/large_agent.yaml \
  bench/long_run.yaml \
  bench/network.py \
  bench/outbreak.py \
  bench/outbreak_numpy.py \
  bench/output.py \
  bench/palabos.cpp \
  bench/plans.py \
  bench/release.py \
  bench/schelling_mesa.py \
  bench/sites.py \
  bench/spheres.lmp \
  bench/spheres.py \
  bench/spheroid.py \
  bench/suite.py \
  bench/suite_mesa.py \
  bench/tissue.yaml \
  bench/town.py \
  bench/turns.yaml \
  bench/turns_python.py \
  bench/viewer.mjs \
  bench/viewer.py \
  bench/walls.py \
  bench/workloads.py \
  bench/traffic.py

EXTRA_PROGRAMS = bench/cutting bench/slow_cable
bench_cutting_SOURCES = bench/cutting.c
bench_cutting_LDADD = libholon.a $(sanitizer_objects)
bench_slow_cable_SOURCES = bench/slow_cable.c
