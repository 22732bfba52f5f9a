libholon_a_SOURCES += \
  src/lattice/chords.c \
  src/lattice/coarsening.c \
  src/lattice/cut_cache.c \
  src/lattice/cut_cell.c \
  src/lattice/cut_faces.c \
  src/lattice/cut_grid.c \
  src/lattice/deposits.c \
  src/lattice/finest_level.c \
  src/lattice/gather.c \
  src/lattice/lattice.c \
  src/lattice/level.c \
  src/lattice/multigrid.c \
  src/lattice/pores.c \
  src/lattice/region_shares.c \
  src/lattice/tile_cache.c \
  src/lattice/wall_window.c \
  src/lattice/window.c

kernel_sources += \
  src/lattice/level_kernel.c \
  src/lattice/vectors_kernel.c \
  src/lattice/window_kernel.c

noinst_HEADERS += \
  src/lattice/chords.h \
  src/lattice/cut_cache.h \
  src/lattice/cut_cell.h \
  src/lattice/cut_grid.h \
  src/lattice/deposits.h \
  src/lattice/finest_level.h \
  src/lattice/gather.h \
  src/lattice/lattice.h \
  src/lattice/level.h \
  src/lattice/multigrid.h \
  src/lattice/obstacles.h \
  src/lattice/pores.h \
  src/lattice/region_shares.h \
  src/lattice/sampler.h \
  src/lattice/tile_cache.h \
  src/lattice/tiling.h \
  src/lattice/vectors.h \
  src/lattice/wall_window.h \
  src/lattice/window.h
