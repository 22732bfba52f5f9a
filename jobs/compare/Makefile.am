libholon_a_SOURCES += \
  jobs/compare/calibration.c \
  jobs/compare/calibration_record.c \
  jobs/compare/comparison.c \
  jobs/compare/comparison_files.c \
  jobs/compare/consistency.c \
  jobs/compare/deviation.c \
  jobs/compare/norms_plot.c \
  jobs/compare/paired.c \
  jobs/compare/round_trip.c \
  jobs/compare/verdict.c

noinst_HEADERS += \
  jobs/compare/calibration.h \
  jobs/compare/calibration_record.h \
  jobs/compare/comparison.h \
  jobs/compare/comparison_files.h \
  jobs/compare/consistency.h \
  jobs/compare/deviation.h \
  jobs/compare/norms_plot.h \
  jobs/compare/paired.h \
  jobs/compare/round_trip.h \
  jobs/compare/verdict.h
