libholon_a_SOURCES += \
  src/engine/box_space.c \
  src/engine/features.c \
  src/engine/handover.c \
  src/engine/holon.c \
  src/engine/readings.c \
  src/engine/simulation.c \
  src/engine/step.c

noinst_HEADERS += \
  src/engine/handover.h \
  src/engine/parts.h \
  src/engine/simulation.h
