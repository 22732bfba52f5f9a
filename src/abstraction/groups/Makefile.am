libholon_a_SOURCES += \
  src/abstraction/groups/affinity.c \
  src/abstraction/groups/columns.c \
  src/abstraction/groups/cost.c \
  src/abstraction/groups/estimates.c \
  src/abstraction/groups/explanation.c \
  src/abstraction/groups/feature.c \
  src/abstraction/groups/grouping.c \
  src/abstraction/groups/groups.c \
  src/abstraction/groups/join_radius.c \
  src/abstraction/groups/load.c \
  src/abstraction/groups/matching.c \
  src/abstraction/groups/membership.c \
  src/abstraction/groups/orders.c \
  src/abstraction/groups/pooling.c \
  src/abstraction/groups/shared_rules.c \
  src/abstraction/groups/shared_terms.c \
  src/abstraction/groups/sharing.c \
  src/abstraction/groups/split_test.c \
  src/abstraction/groups/term_survey.c \
  src/abstraction/groups/transfers.c

kernel_sources += \
  src/abstraction/groups/estimates_kernel.c

noinst_HEADERS += \
  src/abstraction/groups/affinity.h \
  src/abstraction/groups/columns.h \
  src/abstraction/groups/cost.h \
  src/abstraction/groups/estimates.h \
  src/abstraction/groups/estimates_kernel.h \
  src/abstraction/groups/explanation.h \
  src/abstraction/groups/grouping.h \
  src/abstraction/groups/groups.h \
  src/abstraction/groups/join_radius.h \
  src/abstraction/groups/load.h \
  src/abstraction/groups/matching.h \
  src/abstraction/groups/membership.h \
  src/abstraction/groups/orders.h \
  src/abstraction/groups/pooling.h \
  src/abstraction/groups/settings.h \
  src/abstraction/groups/shared_rules.h \
  src/abstraction/groups/sharing.h \
  src/abstraction/groups/split_test.h \
  src/abstraction/groups/term_survey.h
