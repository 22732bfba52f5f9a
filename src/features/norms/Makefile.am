libholon_a_SOURCES += \
  src/features/norms/draws.c \
  src/features/norms/feature.c \
  src/features/norms/generators.c \
  src/features/norms/includes.c \
  src/features/norms/load.c \
  src/features/norms/quantiles.c

noinst_HEADERS += \
  src/features/norms/norms.h \
  src/features/norms/quantiles.h
