libholon_a_SOURCES += \
  src/abstraction/bodies/adaptive.c \
  src/abstraction/bodies/adhesion.c \
  src/abstraction/bodies/bodies.c \
  src/abstraction/bodies/body_forces.c \
  src/abstraction/bodies/body_motion.c \
  src/abstraction/bodies/cost.c \
  src/abstraction/bodies/departures.c \
  src/abstraction/bodies/explanation.c \
  src/abstraction/bodies/feature.c \
  src/abstraction/bodies/fitting.c \
  src/abstraction/bodies/forming.c \
  src/abstraction/bodies/hierarchy.c \
  src/abstraction/bodies/learning.c \
  src/abstraction/bodies/load.c \
  src/abstraction/bodies/member_positions.c \
  src/abstraction/bodies/merging.c \
  src/abstraction/bodies/observer.c \
  src/abstraction/bodies/regrouping.c \
  src/abstraction/bodies/release_test.c \
  src/abstraction/bodies/rigidity.c \
  src/abstraction/bodies/splitting.c \
  src/abstraction/bodies/validate.c \
  src/abstraction/bodies/yielding.c

kernel_sources += \
  src/abstraction/bodies/body_forces_kernel.c \
  src/abstraction/bodies/body_step_kernel.c \
  src/abstraction/bodies/member_positions_kernel.c

noinst_HEADERS += \
  src/abstraction/bodies/adaptive.h \
  src/abstraction/bodies/adhesion.h \
  src/abstraction/bodies/bodies.h \
  src/abstraction/bodies/body_forces.h \
  src/abstraction/bodies/body_motion.h \
  src/abstraction/bodies/body_step.h \
  src/abstraction/bodies/columns.h \
  src/abstraction/bodies/cost.h \
  src/abstraction/bodies/departures.h \
  src/abstraction/bodies/feature.h \
  src/abstraction/bodies/fitting.h \
  src/abstraction/bodies/forming.h \
  src/abstraction/bodies/hierarchy.h \
  src/abstraction/bodies/learning.h \
  src/abstraction/bodies/member_positions.h \
  src/abstraction/bodies/merging.h \
  src/abstraction/bodies/observer.h \
  src/abstraction/bodies/regrouping.h \
  src/abstraction/bodies/release_test.h \
  src/abstraction/bodies/rigidity.h \
  src/abstraction/bodies/rotation.h \
  src/abstraction/bodies/scales.h \
  src/abstraction/bodies/settings.h \
  src/abstraction/bodies/splitting.h \
  src/abstraction/bodies/validate.h \
  src/abstraction/bodies/yielding.h
