libholon_a_SOURCES += \
  src/neighbours/grid.c \
  src/neighbours/near_lists.c \
  src/neighbours/sieve.c \
  src/neighbours/skin.c

kernel_sources += \
  src/neighbours/grid_kernel.c \
  src/neighbours/near_kernel.c \
  src/neighbours/near_lists_kernel.c \
  src/neighbours/pairs_kernel.c

noinst_HEADERS += \
  src/neighbours/cell_runs.h \
  src/neighbours/grid.h \
  src/neighbours/near.h \
  src/neighbours/near_lists.h \
  src/neighbours/packets.h \
  src/neighbours/pairs.h \
  src/neighbours/sieve.h \
  src/neighbours/skin.h
