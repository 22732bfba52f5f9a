libholon_a_SOURCES += \
  src/features/fluid/drag.c \
  src/features/fluid/feature.c \
  src/features/fluid/flow_tiles.c \
  src/features/fluid/frame_reader.c \
  src/features/fluid/load_files.c \
  src/features/fluid/velocity_field.c

noinst_HEADERS += \
  src/features/fluid/flow_tiles.h \
  src/features/fluid/frame_reader.h \
  src/features/fluid/load.h \
  src/features/fluid/settings.h \
  src/features/fluid/velocity_field.h
