libholon_a_SOURCES += \
  src/rules/batches.c \
  src/rules/block.c \
  src/rules/block.h \
  src/rules/byte_counts.c \
  src/rules/claims.c \
  src/rules/compiled_rules.c \
  src/rules/effects.c \
  src/rules/grouping.c \
  src/rules/machine.c \
  src/rules/machine_pairs.c \
  src/rules/narrowing.c \
  src/rules/native_call.c \
  src/rules/order_statistics.c \
  src/rules/pending.c \
  src/rules/radial_law.c \
  src/rules/reactions.c \
  src/rules/region_queries.c \
  src/rules/routine.c \
  src/rules/rules.c \
  src/rules/sweeps.c \
  src/rules/totals.c \
  src/rules/totals_plan.c \
  src/rules/world_events.c \
  src/rules/writes.c

kernel_sources += \
  src/rules/batches_kernel.c \
  src/rules/lanes_agents_kernel.c \
  src/rules/lanes_kernel.c \
  src/rules/lanes_pairs_kernel.c \
  src/rules/pending_kernel.c \
  src/rules/radial_kernel.c \
  src/rules/sweeps_kernel.c \
  src/rules/tallies_kernel.c

noinst_HEADERS += \
  src/rules/batches.h \
  src/rules/byte_counts.h \
  src/rules/claims.h \
  src/rules/compiled_rules.h \
  src/rules/effects.h \
  src/rules/frame.h \
  src/rules/grouping.h \
  src/rules/lanes.h \
  src/rules/machine.h \
  src/rules/narrowing.h \
  src/rules/native_call.h \
  src/rules/order_statistics.h \
  src/rules/pending.h \
  src/rules/radial_law.h \
  src/rules/reactions.h \
  src/rules/region_queries.h \
  src/rules/routine.h \
  src/rules/rules.h \
  src/rules/tallies.h \
  src/rules/sweeps.h \
  src/rules/totals.h \
  src/rules/world_events.h \
  src/rules/writes.h
