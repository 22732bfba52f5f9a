libholon_a_SOURCES += \
  src/formats/csv.c \
  src/formats/csv_file.c \
  src/formats/csv_layout.c \
  src/formats/csv_row.c \
  src/formats/date.c \
  src/formats/edge_list.c \
  src/formats/geojson.c \
  src/formats/graph_files.c \
  src/formats/grid_file.c \
  src/formats/hdf5_grid.c \
  src/formats/hdf5_reader.c \
  src/formats/lammps_dump.c \
  src/formats/numeral.c \
  src/formats/polygon_text.c \
  src/formats/raster_file.c \
  src/formats/reader.c \
  src/formats/stl.c \
  src/formats/sumo_net.c \
  src/formats/vtk_legacy.c \
  src/formats/vtk_numbers.c \
  src/formats/vtk_xml.c \
  src/formats/yaml.c \
  src/formats/yaml_read.c

noinst_HEADERS += \
  src/formats/csv.h \
  src/formats/csv_file.h \
  src/formats/csv_layout.h \
  src/formats/csv_row.h \
  src/formats/date.h \
  src/formats/edge_list.h \
  src/formats/flow_grid.h \
  src/formats/geojson.h \
  src/formats/graph_files.h \
  src/formats/grid_file.h \
  src/formats/hdf5_grid.h \
  src/formats/hdf5_reader.h \
  src/formats/lammps_dump.h \
  src/formats/numeral.h \
  src/formats/polygon_text.h \
  src/formats/raster_file.h \
  src/formats/reader.h \
  src/formats/stl.h \
  src/formats/sumo_net.h \
  src/formats/vtk.h \
  src/formats/vtk_numbers.h \
  src/formats/yaml.h
