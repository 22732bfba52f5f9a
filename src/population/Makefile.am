libholon_a_SOURCES += \
  src/population/agent_table.c \
  src/population/births.c \
  src/population/initialiser.c \
  src/population/start.c \
  src/population/start_file.c \
  src/population/start_groups.c \
  src/population/start_lattice.c \
  src/population/start_snapshot.c

noinst_HEADERS += \
  src/population/agent_table.h \
  src/population/births.h \
  src/population/initialiser.h \
  src/population/start.h \
  src/population/start_file.h \
  src/population/start_groups.h \
  src/population/start_lattice.h \
  src/population/start_snapshot.h
