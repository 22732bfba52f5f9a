libholon_a_SOURCES += \
  src/state/position.c \
  src/state/table.c

noinst_HEADERS += \
  src/state/evidence.h \
  src/state/meta_agent.h \
  src/state/position.h \
  src/state/table.h
