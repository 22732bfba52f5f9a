libholon_a_SOURCES += \
  src/geometry/batch.c \
  src/geometry/bounds_grid.c \
  src/geometry/building.c \
  src/geometry/caps.c \
  src/geometry/cover.c \
  src/geometry/crossings.c \
  src/geometry/distance.c \
  src/geometry/ends.c \
  src/geometry/exposed_surface.c \
  src/geometry/facet.c \
  src/geometry/grid_route.c \
  src/geometry/marching.c \
  src/geometry/mesh.c \
  src/geometry/mesh_ends.c \
  src/geometry/octree.c \
  src/geometry/outline.c \
  src/geometry/passages.c \
  src/geometry/patch.c \
  src/geometry/period.c \
  src/geometry/polygons.c \
  src/geometry/region.c \
  src/geometry/roadmap.c \
  src/geometry/route.c \
  src/geometry/slab.c \
  src/geometry/solid_index.c \
  src/geometry/surface.c \
  src/geometry/throats.c \
  src/geometry/tree.c \
  src/geometry/visibility.c \
  src/geometry/volume.c \
  src/geometry/voxels.c \
  src/geometry/way_grid.c \
  src/geometry/waypoints.c \
  src/geometry/ways.c

if PROJ
libholon_a_SOURCES += src/geometry/projection.c
else
libholon_a_SOURCES += src/geometry/projection_absent.c
endif

kernel_sources += \
  src/geometry/estimates_kernel.c \
  src/geometry/headings_kernel.c

noinst_HEADERS += \
  src/geometry/batch.h \
  src/geometry/bounds.h \
  src/geometry/bounds_grid.h \
  src/geometry/building.h \
  src/geometry/caps.h \
  src/geometry/cover.h \
  src/geometry/ends.h \
  src/geometry/estimates.h \
  src/geometry/facet.h \
  src/geometry/grid_route.h \
  src/geometry/headings.h \
  src/geometry/marching.h \
  src/geometry/mesh.h \
  src/geometry/mesh_ends.h \
  src/geometry/octree.h \
  src/geometry/outline.h \
  src/geometry/passages.h \
  src/geometry/period.h \
  src/geometry/points.h \
  src/geometry/polygons.h \
  src/geometry/projection.h \
  src/geometry/region.h \
  src/geometry/roadmap.h \
  src/geometry/route.h \
  src/geometry/shapes.h \
  src/geometry/slab.h \
  src/geometry/solid.h \
  src/geometry/solid_index.h \
  src/geometry/surface.h \
  src/geometry/throats.h \
  src/geometry/tree.h \
  src/geometry/visibility.h \
  src/geometry/voxels.h \
  src/geometry/way_grid.h \
  src/geometry/waypoints.h \
  src/geometry/ways.h
