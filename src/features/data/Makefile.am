libholon_a_SOURCES += \
  src/features/data/cells.c \
  src/features/data/draws.c \
  src/features/data/feature.c \
  src/features/data/groups.c \
  src/features/data/look_ups.c \
  src/features/data/tables.c

noinst_HEADERS += src/features/data/data.h
