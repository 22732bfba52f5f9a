libholon_a_SOURCES += \
  partition/balance.c \
  partition/block_graph.c \
  partition/block_weights.c \
  partition/borders.c \
  partition/boundary_mask.c \
  partition/components.c \
  partition/decomposition.c \
  partition/dist_graph.c \
  partition/dist_graph_coarsening.c \
  partition/dist_graph_cut.c \
  partition/halo.c \
  partition/halo_extension.c \
  partition/ids.c \
  partition/migration.c \
  partition/rank_groups.c \
  partition/segments.c \
  partition/sparse_exchange.c \
  partition/validate.c \
  partition/work_graph.c \
  partition/work_ties.c

kernel_sources += \
  partition/boundary_mask_kernel.c \
  partition/deltas_kernel.c

noinst_HEADERS += \
  partition/balance.h \
  partition/block_graph.h \
  partition/block_weights.h \
  partition/boundary_mask.h \
  partition/components.h \
  partition/decomposition.h \
  partition/deltas.h \
  partition/dist_graph.h \
  partition/dist_graph_coarsening.h \
  partition/dist_graph_cut.h \
  partition/halo.h \
  partition/ids.h \
  partition/label_weights.h \
  partition/migration.h \
  partition/rank_groups.h \
  partition/segments.h \
  partition/sparse_exchange.h \
  partition/validate.h \
  partition/work_graph.h \
  partition/work_ties.h
