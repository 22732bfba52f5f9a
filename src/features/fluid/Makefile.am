libholon_a_SOURCES += \
  src/features/fluid/feature.c \
  src/features/fluid/output.c

noinst_HEADERS += \
  src/features/fluid/fluid.h \
  src/features/fluid/output.h
