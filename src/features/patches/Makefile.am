libholon_a_SOURCES += \
  src/features/patches/cell_set.c \
  src/features/patches/explanation.c \
  src/features/patches/feature.c \
  src/features/patches/index.c \
  src/features/patches/load.c \
  src/features/patches/neighbourhoods.c \
  src/features/patches/output.c \
  src/features/patches/placement.c \
  src/features/patches/rasters.c \
  src/features/patches/vacancies.c \
  src/features/patches/words.c

noinst_HEADERS += \
  src/features/patches/cell_set.h \
  src/features/patches/feature.h \
  src/features/patches/index.h \
  src/features/patches/load.h \
  src/features/patches/neighbourhoods.h \
  src/features/patches/placement.h \
  src/features/patches/rasters.h \
  src/features/patches/settings.h \
  src/features/patches/state.h \
  src/features/patches/tiling.h \
  src/features/patches/vacancies.h
