libholon_a_SOURCES += \
  src/neighbours/broad_phase.c \
  src/neighbours/grid.c \
  src/neighbours/grid_large.c \
  src/neighbours/near_lists.c \
  src/neighbours/packed_pairs.c \
  src/neighbours/sieve.c \
  src/neighbours/skin.c \
  src/neighbours/stationary.c

kernel_sources += \
  src/neighbours/broad_phase_kernel.c \
  src/neighbours/grid_kernel.c \
  src/neighbours/near_kernel.c \
  src/neighbours/near_lists_kernel.c \
  src/neighbours/packed_pairs_kernel.c \
  src/neighbours/pairs_kernel.c

noinst_HEADERS += \
  src/neighbours/broad_phase.h \
  src/neighbours/cell_runs.h \
  src/neighbours/grid.h \
  src/neighbours/hits.h \
  src/neighbours/near.h \
  src/neighbours/near_lists.h \
  src/neighbours/packets.h \
  src/neighbours/packed_pairs.h \
  src/neighbours/pairs.h \
  src/neighbours/sieve.h \
  src/neighbours/skin.h \
  src/neighbours/stationary.h
