libholon_a_SOURCES += \
  src/features/sites/adjacency.c \
  src/features/sites/explanation.c \
  src/features/sites/feature.c \
  src/features/sites/field_values.c \
  src/features/sites/fields.c \
  src/features/sites/graph.c \
  src/features/sites/load.c \
  src/features/sites/load_fields.c \
  src/features/sites/load_turns.c \
  src/features/sites/memory.c \
  src/features/sites/output.c \
  src/features/sites/partitioning.c \
  src/features/sites/paths.c \
  src/features/sites/placement.c \
  src/features/sites/site_list.c \
  src/features/sites/site_list_files.c \
  src/features/sites/site_list_lattice.c \
  src/features/sites/sites.c \
  src/features/sites/space.c \
  src/features/sites/transport.c \
  src/features/sites/turn_facts.c \
  src/features/sites/turn_reports.c \
  src/features/sites/turns.c \
  src/features/sites/values.c \
  src/features/sites/waves.c \
  src/features/sites/words.c

kernel_sources += \
  src/features/sites/adjacency_kernel.c \
  src/features/sites/values_kernel.c

noinst_HEADERS += \
  src/features/sites/adjacency.h \
  src/features/sites/feature.h \
  src/features/sites/field_values.h \
  src/features/sites/fields.h \
  src/features/sites/graph.h \
  src/features/sites/load.h \
  src/features/sites/partitioning.h \
  src/features/sites/paths.h \
  src/features/sites/placement.h \
  src/features/sites/read_ahead.h \
  src/features/sites/settings.h \
  src/features/sites/site_list.h \
  src/features/sites/sites.h \
  src/features/sites/state.h \
  src/features/sites/transport.h \
  src/features/sites/turn_facts.h \
  src/features/sites/turn_reports.h \
  src/features/sites/turns.h \
  src/features/sites/values.h \
  src/features/sites/waves.h
