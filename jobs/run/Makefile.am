libholon_a_SOURCES += \
  jobs/run/curve.c \
  jobs/run/file_series.c \
  jobs/run/memory_estimate.c \
  jobs/run/object_uses.c \
  jobs/run/progress.c \
  jobs/run/recorder.c \
  jobs/run/recorder_opening.c \
  jobs/run/run.c \
  jobs/run/run_start.c \
  jobs/run/stopping.c

noinst_HEADERS += \
  jobs/run/curve.h \
  jobs/run/file_series.h \
  jobs/run/memory_estimate.h \
  jobs/run/object_uses.h \
  jobs/run/progress.h \
  jobs/run/recorder.h \
  jobs/run/run.h \
  jobs/run/run_state.h \
  jobs/run/stopping.h
