libholon_a_SOURCES += \
  src/features/traffic/conflicts.c \
  src/features/traffic/drawn_roads.c \
  src/features/traffic/driving.c \
  src/features/traffic/entrances.c \
  src/features/traffic/explanation.c \
  src/features/traffic/feature.c \
  src/features/traffic/following.c \
  src/features/traffic/hazards.c \
  src/features/traffic/insertion.c \
  src/features/traffic/lane_changes.c \
  src/features/traffic/lanes_table.c \
  src/features/traffic/leaders.c \
  src/features/traffic/load_roads.c \
  src/features/traffic/load_vehicles.c \
  src/features/traffic/network.c \
  src/features/traffic/occupancy.c \
  src/features/traffic/passages.c \
  src/features/traffic/progress.c \
  src/features/traffic/right_of_way.c \
  src/features/traffic/route_cursor.c \
  src/features/traffic/routing.c \
  src/features/traffic/sumo_import.c

kernel_sources += \
  src/features/traffic/drivers_kernel.c

noinst_HEADERS += \
  src/features/traffic/conflicts.h \
  src/features/traffic/detector_records.h \
  src/features/traffic/drawn_roads.h \
  src/features/traffic/drivers.h \
  src/features/traffic/driving.h \
  src/features/traffic/driving_context.h \
  src/features/traffic/entrances.h \
  src/features/traffic/explanation.h \
  src/features/traffic/following.h \
  src/features/traffic/hazards.h \
  src/features/traffic/insertion.h \
  src/features/traffic/lane_changes.h \
  src/features/traffic/lanes_table.h \
  src/features/traffic/leaders.h \
  src/features/traffic/load.h \
  src/features/traffic/network.h \
  src/features/traffic/occupancy.h \
  src/features/traffic/passages.h \
  src/features/traffic/progress.h \
  src/features/traffic/right_of_way.h \
  src/features/traffic/route_cursor.h \
  src/features/traffic/routing.h \
  src/features/traffic/settings.h \
  src/features/traffic/sumo_import.h \
  src/features/traffic/trip.h
