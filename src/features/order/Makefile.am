libholon_a_SOURCES += \
  src/features/order/cell_list.c \
  src/features/order/conflicts.c \
  src/features/order/deeds.c \
  src/features/order/far_sets.c \
  src/features/order/feature.c \
  src/features/order/jumps.c \
  src/features/order/load.c \
  src/features/order/lookups.c \
  src/features/order/notices.c \
  src/features/order/passes.c \
  src/features/order/plan.c \
  src/features/order/prefetch.c \
  src/features/order/queue.c \
  src/features/order/scalar_routine.c \
  src/features/order/speculation.c \
  src/features/order/turns.c \
  src/features/order/undo.c

kernel_sources += \
  src/features/order/cell_list_kernel.c

noinst_HEADERS += \
  src/features/order/cell_list.h \
  src/features/order/cells.h \
  src/features/order/load.h \
  src/features/order/queue.h \
  src/features/order/scalar_routine.h \
  src/features/order/settings.h \
  src/features/order/speculation.h \
  src/features/order/turns.h
