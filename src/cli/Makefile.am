holon_SOURCES = \
  src/cli/main.c

libholon_a_SOURCES += \
  src/cli/advice.c \
  src/cli/campaign.c \
  src/cli/cancel.c \
  src/cli/check.c \
  src/cli/compare.c \
  src/cli/continuation.c \
  src/cli/evidence_text.c \
  src/cli/explanation.c \
  src/cli/explanation_floors.c \
  src/cli/explanation_rules.c \
  src/cli/findings.c \
  src/cli/infer.c \
  src/cli/job.c \
  src/cli/launcher.c \
  src/cli/option_values.c \
  src/cli/options.c \
  src/cli/program.c \
  src/cli/python.c \
  src/cli/roundtrip.c \
  src/cli/run.c \
  src/cli/scale.c \
  src/cli/site.c \
  src/cli/standing_text.c \
  src/cli/status.c \
  src/cli/submit.c \
  src/cli/sweep.c \
  src/cli/tolerance.c \
  src/cli/tolerance_text.c \
  src/cli/trial.c \
  src/cli/view.c

noinst_HEADERS += \
  src/cli/advice.h \
  src/cli/campaign.h \
  src/cli/command.h \
  src/cli/continuation.h \
  src/cli/evidence_text.h \
  src/cli/explanation.h \
  src/cli/explanation_floors.h \
  src/cli/explanation_rules.h \
  src/cli/findings.h \
  src/cli/launcher.h \
  src/cli/option_values.h \
  src/cli/options.h \
  src/cli/site.h \
  src/cli/standing_text.h \
  src/cli/tolerance.h \
  src/cli/tolerance_text.h \
  src/cli/trial.h
