libholon_a_SOURCES += \
  src/inference/correction.c \
  src/inference/inference.c \
  src/inference/kohonen.c \
  src/inference/norm_comparison.c \
  src/inference/records.c \
  src/inference/truncated_normal.c

noinst_HEADERS += \
  src/inference/correction.h \
  src/inference/inference.h \
  src/inference/kohonen.h \
  src/inference/norm_comparison.h \
  src/inference/records.h \
  src/inference/truncated_normal.h
