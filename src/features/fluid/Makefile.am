libholon_a_SOURCES += \
  src/features/fluid/feature.c

noinst_HEADERS += \
  src/features/fluid/fluid.h
