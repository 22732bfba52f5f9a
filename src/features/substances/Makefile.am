libholon_a_SOURCES += \
  src/features/substances/concentration.c \
  src/features/substances/concentration_start.c \
  src/features/substances/diffusion.c \
  src/features/substances/diffusion_multigrid.c \
  src/features/substances/diffusion_plan.c \
  src/features/substances/explanation.c \
  src/features/substances/feature.c \
  src/features/substances/load.c \
  src/features/substances/output.c \
  src/features/substances/substances.c \
  src/features/substances/words.c

kernel_sources += \
  src/features/substances/concentration_kernel.c \
  src/features/substances/jacobi_kernel.c

noinst_HEADERS += \
  src/features/substances/concentration.h \
  src/features/substances/diffusion.h \
  src/features/substances/feature.h \
  src/features/substances/jacobi.h \
  src/features/substances/settings.h \
  src/features/substances/substances.h
