libholon_a_SOURCES += \
  src/features/fluid/boltzmann.c \
  src/features/fluid/boundary.c \
  src/features/fluid/boundary_conditions.c \
  src/features/fluid/clearance.c \
  src/features/fluid/coupling.c \
  src/features/fluid/domain.c \
  src/features/fluid/drives.c \
  src/features/fluid/explanation.c \
  src/features/fluid/feature.c \
  src/features/fluid/field.c \
  src/features/fluid/fluid.c \
  src/features/fluid/leaks.c \
  src/features/fluid/links.c \
  src/features/fluid/load.c \
  src/features/fluid/obstacles.c \
  src/features/fluid/opening_pressure.c \
  src/features/fluid/openings.c \
  src/features/fluid/output.c \
  src/features/fluid/passage.c \
  src/features/fluid/porous.c \
  src/features/fluid/profile.c \
  src/features/fluid/readings.c \
  src/features/fluid/remote_values.c \
  src/features/fluid/steady.c \
  src/features/fluid/stencils.c \
  src/features/fluid/stepping.c \
  src/features/fluid/storage.c \
  src/features/fluid/unsteady.c \
  src/features/fluid/words.c

kernel_sources += \
  src/features/fluid/boltzmann_kernel.c

noinst_HEADERS += \
  src/features/fluid/boltzmann.h \
  src/features/fluid/boltzmann_kernel.h \
  src/features/fluid/boundary.h \
  src/features/fluid/clearance.h \
  src/features/fluid/domain.h \
  src/features/fluid/drives.h \
  src/features/fluid/field.h \
  src/features/fluid/fluid.h \
  src/features/fluid/leaks.h \
  src/features/fluid/links.h \
  src/features/fluid/load.h \
  src/features/fluid/opening_pressure.h \
  src/features/fluid/openings.h \
  src/features/fluid/output.h \
  src/features/fluid/porous.h \
  src/features/fluid/profile.h \
  src/features/fluid/readings.h \
  src/features/fluid/remote_values.h \
  src/features/fluid/settings.h \
  src/features/fluid/state.h \
  src/features/fluid/stencils.h \
  src/features/fluid/stepping.h \
  src/features/fluid/velocity_set.h
