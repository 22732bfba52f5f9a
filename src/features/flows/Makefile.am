libholon_a_SOURCES += \
  src/features/flows/derivatives.c \
  src/features/flows/drag.c \
  src/features/flows/entries.c \
  src/features/flows/feature.c \
  src/features/flows/flow_tiles.c \
  src/features/flows/frame_reader.c \
  src/features/flows/load_files.c \
  src/features/flows/load_medium.c \
  src/features/flows/medium.c \
  src/features/flows/velocity_field.c \
  src/features/flows/words.c

noinst_HEADERS += \
  src/features/flows/derivatives.h \
  src/features/flows/flow_tiles.h \
  src/features/flows/frame_reader.h \
  src/features/flows/load.h \
  src/features/flows/medium.h \
  src/features/flows/settings.h \
  src/features/flows/velocity_field.h
