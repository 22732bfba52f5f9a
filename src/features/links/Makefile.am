libholon_a_SOURCES += \
  src/features/links/bonding.c \
  src/features/links/bonds.c \
  src/features/links/feature.c \
  src/features/links/load.c

noinst_HEADERS += \
  src/features/links/bonding.h \
  src/features/links/bonds.h \
  src/features/links/load.h \
  src/features/links/settings.h
