libholon_a_SOURCES += \
  src/state/place.c \
  src/state/table.c

noinst_HEADERS += \
  src/state/evidence.h \
  src/state/meta_agent.h \
  src/state/place.h \
  src/state/table.h
