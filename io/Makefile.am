libholon_a_SOURCES += \
  io/checkpoint.c \
  io/explanation_text.c \
  io/file_checksum.c \
  io/hdf5_file.c \
  io/input_copy.c \
  io/json_file.c \
  io/measure_file.c \
  io/model_copy.c \
  io/norms_file.c \
  io/number_text.c \
  io/output_tables.c \
  io/plan_copy.c \
  io/provenance.c \
  io/quoting.c \
  io/raster.c \
  io/series.c \
  io/snapshot.c \
  io/snapshot_tables.c \
  io/summary.c \
  io/timing.c \
  io/usage.c \
  io/xdmf.c

noinst_HEADERS += \
  io/checkpoint.h \
  io/explanation_text.h \
  io/file_checksum.h \
  io/hdf5_file.h \
  io/input_copy.h \
  io/json_file.h \
  io/measure_file.h \
  io/model_copy.h \
  io/norms_file.h \
  io/number_text.h \
  io/output_tables.h \
  io/plan_copy.h \
  io/provenance.h \
  io/quoting.h \
  io/raster.h \
  io/series.h \
  io/snapshot.h \
  io/summary.h \
  io/timing.h \
  io/usage.h \
  io/xdmf.h
