libholon_a_SOURCES += \
  src/lattice/deposits.c \
  src/lattice/lattice.c \
  src/lattice/tile_cache.c \
  src/lattice/window.c

kernel_sources += \
  src/lattice/window_kernel.c

noinst_HEADERS += \
  src/lattice/cut_cell.h \
  src/lattice/cut_grid.h \
  src/lattice/deposits.h \
  src/lattice/gather.h \
  src/lattice/lattice.h \
  src/lattice/multigrid.h \
  src/lattice/obstacles.h \
  src/lattice/sampler.h \
  src/lattice/tile_cache.h \
  src/lattice/tiling.h \
  src/lattice/window.h
