libholon_a_SOURCES += \
  io/checkpoint.c \
  io/hdf5_file.c \
  io/input_copy.c \
  io/json_file.c \
  io/matter_sheets.c \
  io/model_copy.c \
  io/norms_file.c \
  io/norms_plot.c \
  io/number_text.c \
  io/passages.c \
  io/plan_copy.c \
  io/provenance.c \
  io/raster.c \
  io/seal.c \
  io/series.c \
  io/sheets.c \
  io/site_columns.c \
  io/snapshot.c \
  io/snapshot_sheets.c \
  io/summary.c \
  io/timing.c \
  io/usage.c \
  io/xdmf.c

noinst_HEADERS += \
  io/checkpoint.h \
  io/hdf5_file.h \
  io/input_copy.h \
  io/json_file.h \
  io/matter_sheets.h \
  io/model_copy.h \
  io/norms_file.h \
  io/norms_plot.h \
  io/number_text.h \
  io/passages.h \
  io/phases.h \
  io/plan_copy.h \
  io/provenance.h \
  io/raster.h \
  io/seal.h \
  io/series.h \
  io/sheets.h \
  io/site_columns.h \
  io/snapshot.h \
  io/summary.h \
  io/timing.h \
  io/usage.h \
  io/xdmf.h
