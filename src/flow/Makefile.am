libholon_a_SOURCES += \
  src/flow/currents.c

noinst_HEADERS += \
  src/flow/currents.h
