libholon_a_SOURCES += \
  jobs/comparison.c \
  jobs/comparison_files.c \
  jobs/folder.c \
  jobs/paired.c \
  jobs/progress.c \
  jobs/run.c \
  jobs/terminal.c

noinst_HEADERS += \
  jobs/comparison.h \
  jobs/comparison_files.h \
  jobs/folder.h \
  jobs/paired.h \
  jobs/progress.h \
  jobs/run.h \
  jobs/terminal.h
