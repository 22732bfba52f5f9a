libholon_a_SOURCES += \
  src/flow/currents.c \
  src/flow/files/grid_file.c \
  src/flow/files/hdf5_grid.c \
  src/flow/files/vtk_legacy.c \
  src/flow/files/vtk_numbers.c \
  src/flow/files/vtk_xml.c \
  src/flow/source.c \
  src/flow/tile.c \
  src/flow/tile_cache.c

noinst_HEADERS += \
  src/flow/currents.h \
  src/flow/files/flow_grid.h \
  src/flow/files/grid_file.h \
  src/flow/files/hdf5_grid.h \
  src/flow/files/vtk.h \
  src/flow/files/vtk_numbers.h \
  src/flow/source.h \
  src/flow/tile.h \
  src/flow/tile_cache.h \
  src/model/imported.h
