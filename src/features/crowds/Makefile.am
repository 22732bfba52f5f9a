libholon_a_SOURCES += \
  src/features/crowds/delays.c \
  src/features/crowds/destinations.c \
  src/features/crowds/feature.c \
  src/features/crowds/load.c \
  src/features/crowds/navigation.c \
  src/features/crowds/path_cache.c \
  src/features/crowds/placement.c \
  src/features/crowds/walking.c

kernel_sources += \
  src/features/crowds/walking_kernel.c

noinst_HEADERS += \
  src/features/crowds/columns.h \
  src/features/crowds/delays.h \
  src/features/crowds/load.h \
  src/features/crowds/navigation.h \
  src/features/crowds/path_cache.h \
  src/features/crowds/placement.h \
  src/features/crowds/settings.h \
  src/features/crowds/state.h \
  src/features/crowds/walking.h
