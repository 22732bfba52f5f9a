libholon_a_SOURCES += \
  src/features/senses/feature.c \
  src/features/senses/load.c \
  src/features/senses/perception.c \
  src/features/senses/smell.c \
  src/features/senses/smell_grid.c \
  src/features/senses/smell_table.c \
  src/features/senses/stimuli.c \
  src/features/senses/vision.c

kernel_sources += \
  src/features/senses/sight_kernel.c

noinst_HEADERS += \
  src/features/senses/load.h \
  src/features/senses/perception.h \
  src/features/senses/settings.h \
  src/features/senses/sight.h \
  src/features/senses/smell.h \
  src/features/senses/smell_grid.h \
  src/features/senses/smell_table.h \
  src/features/senses/state.h \
  src/features/senses/stimuli.h
