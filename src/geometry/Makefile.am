libholon_a_SOURCES += \
  src/geometry/batch.c \
  src/geometry/building.c \
  src/geometry/caps.c \
  src/geometry/facet.c \
  src/geometry/marching.c \
  src/geometry/mesh.c \
  src/geometry/outline.c \
  src/geometry/polygons.c \
  src/geometry/region.c \
  src/geometry/route.c \
  src/geometry/sight.c \
  src/geometry/slab.c \
  src/geometry/surface.c \
  src/geometry/tree.c \
  src/geometry/voxels.c \
  src/geometry/way_grid.c \
  src/geometry/waypoints.c \
  src/geometry/ways.c

kernel_sources += \
  src/geometry/estimates_kernel.c \
  src/geometry/headings_kernel.c

noinst_HEADERS += \
  src/geometry/batch.h \
  src/geometry/bounds.h \
  src/geometry/building.h \
  src/geometry/caps.h \
  src/geometry/estimates.h \
  src/geometry/facet.h \
  src/geometry/headings.h \
  src/geometry/marching.h \
  src/geometry/mesh.h \
  src/geometry/outline.h \
  src/geometry/points.h \
  src/geometry/polygons.h \
  src/geometry/region.h \
  src/geometry/route.h \
  src/geometry/shapes.h \
  src/geometry/sight.h \
  src/geometry/slab.h \
  src/geometry/surface.h \
  src/geometry/tree.h \
  src/geometry/voxels.h \
  src/geometry/way_grid.h \
  src/geometry/waypoints.h \
  src/geometry/ways.h
