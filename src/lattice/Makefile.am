libholon_a_SOURCES += \
  src/lattice/deposits.c \
  src/lattice/lattice.c \
  src/lattice/tile_cache.c \
  src/lattice/window.c

kernel_sources += \
  src/lattice/window_kernel.c

noinst_HEADERS += \
  src/lattice/deposits.h \
  src/lattice/lattice.h \
  src/lattice/sampler.h \
  src/lattice/tile_cache.h \
  src/lattice/tiling.h \
  src/lattice/window.h
