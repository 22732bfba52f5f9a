holon_SOURCES =

libholon_a_SOURCES += \
  src/base/comm.c \
  src/base/error.c \
  src/base/memory.c

noinst_HEADERS += \
  src/base/comm.h \
  src/base/error.h \
  src/base/maths.h \
  src/base/memory.h \
  src/base/vector.h \
  src/formats/csv.h \
  src/geometry/region.h \
  src/geometry/route.h
