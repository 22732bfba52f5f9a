libholon_a_SOURCES += \
  src/inference/correction.c \
  src/inference/cut_normal.c \
  src/inference/inference.c \
  src/inference/kohonen.c \
  src/inference/likeness.c \
  src/inference/records.c

noinst_HEADERS += \
  src/inference/correction.h \
  src/inference/cut_normal.h \
  src/inference/inference.h \
  src/inference/kohonen.h \
  src/inference/likeness.h \
  src/inference/records.h
