libholon_a_SOURCES += \
  src/features/keys/answers.c \
  src/features/keys/candidates.c \
  src/features/keys/directory.c \
  src/features/keys/entries.c \
  src/features/keys/explanation.c \
  src/features/keys/far_picks.c \
  src/features/keys/far_reads.c \
  src/features/keys/feature.c \
  src/features/keys/group_counts.c \
  src/features/keys/group_totals.c \
  src/features/keys/index.c \
  src/features/keys/load.c \
  src/features/keys/members.c \
  src/features/keys/numbering.c \
  src/features/keys/picks.c \
  src/features/keys/rewriting.c \
  src/features/keys/roster.c \
  src/features/keys/tally.c \
  src/features/keys/transfers.c \
  src/features/keys/turn_plan.c

kernel_sources += \
  src/features/keys/candidates_kernel.c \
  src/features/keys/group_counts_kernel.c

noinst_HEADERS += \
  src/features/keys/candidates.h \
  src/features/keys/directory.h \
  src/features/keys/entries.h \
  src/features/keys/explanation.h \
  src/features/keys/group_counts.h \
  src/features/keys/group_totals.h \
  src/features/keys/in_turns.h \
  src/features/keys/index.h \
  src/features/keys/load.h \
  src/features/keys/members.h \
  src/features/keys/numbering.h \
  src/features/keys/picks.h \
  src/features/keys/roster.h \
  src/features/keys/settings.h \
  src/features/keys/state.h \
  src/features/keys/tally.h \
  src/features/keys/transfers.h \
  src/features/keys/turn_plan.h
