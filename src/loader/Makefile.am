libholon_a_SOURCES += \
  src/loader/dead_writes.c \
  src/loader/edits.c \
  src/loader/ignored_keys.c \
  src/loader/load.c \
  src/loader/load_box.c \
  src/loader/load_measures.c \
  src/loader/load_observers.c \
  src/loader/load_output.c \
  src/loader/load_physics.c \
  src/loader/load_processes.c \
  src/loader/load_rules.c \
  src/loader/load_sources.c \
  src/loader/load_tables.c \
  src/loader/load_types.c \
  src/loader/lost_updates.c \
  src/loader/overrides.c \
  src/loader/resumed_overrides.c \
  src/loader/triggers.c

noinst_HEADERS += \
  src/loader/edits.h \
  src/loader/load.h \
  src/loader/load_sources.h \
  src/loader/load_tables.h \
  src/loader/sections.h
