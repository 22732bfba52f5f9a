holon_SOURCES = \
  src/cli/main.c

libholon_a_SOURCES += \
  src/cli/advice.c \
  src/cli/cancel.c \
  src/cli/check.c \
  src/cli/compare.c \
  src/cli/comparison_text.c \
  src/cli/continuation.c \
  src/cli/evidence_text.c \
  src/cli/explanation.c \
  src/cli/explanation_floors.c \
  src/cli/explanation_rules.c \
  src/cli/infer.c \
  src/cli/job.c \
  src/cli/job_status_text.c \
  src/cli/launcher.c \
  src/cli/option_values.c \
  src/cli/options.c \
  src/cli/program.c \
  src/cli/python.c \
  src/cli/roundtrip.c \
  src/cli/run.c \
  src/cli/run_set.c \
  src/cli/scale.c \
  src/cli/site_file.c \
  src/cli/status.c \
  src/cli/submit.c \
  src/cli/sweep.c \
  src/cli/tolerance.c \
  src/cli/tolerance_text.c \
  src/cli/trial.c \
  src/cli/view.c

noinst_HEADERS += \
  src/cli/advice.h \
  src/cli/command.h \
  src/cli/comparison_text.h \
  src/cli/continuation.h \
  src/cli/evidence_text.h \
  src/cli/explanation.h \
  src/cli/explanation_floors.h \
  src/cli/explanation_rules.h \
  src/cli/job_status_text.h \
  src/cli/launcher.h \
  src/cli/option_values.h \
  src/cli/options.h \
  src/cli/run_set.h \
  src/cli/site_file.h \
  src/cli/tolerance.h \
  src/cli/tolerance_text.h \
  src/cli/trial.h
