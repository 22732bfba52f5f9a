libholon_a_SOURCES += \
  partition/balance.c \
  partition/block_graph.c \
  partition/borders.c \
  partition/chart.c \
  partition/components.c \
  partition/halo.c \
  partition/ids.c \
  partition/mail.c \
  partition/migration.c \
  partition/parcels.c \
  partition/territory.c \
  partition/weighing.c \
  partition/work_graph.c

kernel_sources += \
  partition/chart_kernel.c

noinst_HEADERS += \
  partition/balance.h \
  partition/block_graph.h \
  partition/chart.h \
  partition/components.h \
  partition/halo.h \
  partition/ids.h \
  partition/mail.h \
  partition/migration.h \
  partition/parcels.h \
  partition/territory.h \
  partition/weighing.h \
  partition/work_graph.h
