libholon_a_SOURCES += \
  jobs/allocation.c \
  jobs/comparison.c \
  jobs/comparison_files.c \
  jobs/folder.c \
  jobs/paired.c \
  jobs/progress.c \
  jobs/recorder.c \
  jobs/resume.c \
  jobs/run.c \
  jobs/run_status.c \
  jobs/shelf.c \
  jobs/stopping.c \
  jobs/terminal.c

noinst_HEADERS += \
  jobs/allocation.h \
  jobs/comparison.h \
  jobs/comparison_files.h \
  jobs/folder.h \
  jobs/paired.h \
  jobs/progress.h \
  jobs/recorder.h \
  jobs/resume.h \
  jobs/run.h \
  jobs/run_status.h \
  jobs/shelf.h \
  jobs/stopping.h \
  jobs/terminal.h
