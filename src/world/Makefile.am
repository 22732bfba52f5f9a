libholon_a_SOURCES += \
  src/world/active_set.c \
  src/world/agents.c \
  src/world/balancing.c \
  src/world/clusters.c \
  src/world/exchange.c \
  src/world/floor_obstacles.c \
  src/world/floor_points.c \
  src/world/ghosts.c \
  src/world/journal.c \
  src/world/line_of_sight.c \
  src/world/open_points.c \
  src/world/pair_list.c \
  src/world/patch_rows.c \
  src/world/row_order.c \
  src/world/scene.c \
  src/world/searches.c \
  src/world/siblings.c \
  src/world/sleeping_set.c \
  src/world/sorting.c \
  src/world/springs.c \
  src/world/ties.c \
  src/world/touching.c \
  src/world/validate.c \
  src/world/wall_obstacles.c \
  src/world/walls.c \
  src/world/world.c

kernel_sources += \
  src/world/active_set_kernel.c \
  src/world/moves_kernel.c \
  src/world/searches_kernel.c

noinst_HEADERS += \
  src/world/active_set.h \
  src/world/agents.h \
  src/world/box.h \
  src/world/clusters.h \
  src/world/floor_obstacles.h \
  src/world/floor_points.h \
  src/world/ghosts.h \
  src/world/journal.h \
  src/world/line_of_sight.h \
  src/world/moves.h \
  src/world/pair_list.h \
  src/world/patch_rows.h \
  src/world/request.h \
  src/world/row_order.h \
  src/world/scene.h \
  src/world/searches.h \
  src/world/siblings.h \
  src/world/sleeping_set.h \
  src/world/sorting.h \
  src/world/springs.h \
  src/world/ties.h \
  src/world/touching.h \
  src/world/wall_obstacles.h \
  src/world/walls.h \
  src/world/world.h
