libholon_a_SOURCES += \
  src/features/substances/advection.c \
  src/features/substances/advection_fluxes.c \
  src/features/substances/advection_projection.c \
  src/features/substances/advection_scheme.c \
  src/features/substances/calculus.c \
  src/features/substances/concentration.c \
  src/features/substances/concentration_resume.c \
  src/features/substances/concentration_start.c \
  src/features/substances/diffusion.c \
  src/features/substances/diffusion_multigrid.c \
  src/features/substances/diffusion_plan.c \
  src/features/substances/explanation.c \
  src/features/substances/feature.c \
  src/features/substances/invariants.c \
  src/features/substances/load.c \
  src/features/substances/load_advection.c \
  src/features/substances/load_reactions.c \
  src/features/substances/networks.c \
  src/features/substances/output.c \
  src/features/substances/reactors.c \
  src/features/substances/splitting.c \
  src/features/substances/sub_steps.c \
  src/features/substances/substances.c \
  src/features/substances/uptake.c \
  src/features/substances/words.c

kernel_sources += \
  src/features/substances/advection_kernel.c \
  src/features/substances/concentration_kernel.c \
  src/features/substances/jacobi_kernel.c \
  src/features/substances/kinetics_kernel.c

noinst_HEADERS += \
  src/features/substances/advection.h \
  src/features/substances/advection_fluxes.h \
  src/features/substances/advection_kernel.h \
  src/features/substances/advection_scheme.h \
  src/features/substances/calculus.h \
  src/features/substances/chemistry.h \
  src/features/substances/concentration.h \
  src/features/substances/diffusion.h \
  src/features/substances/feature.h \
  src/features/substances/invariants.h \
  src/features/substances/jacobi.h \
  src/features/substances/kinetics.h \
  src/features/substances/reactors.h \
  src/features/substances/settings.h \
  src/features/substances/splitting.h \
  src/features/substances/sub_steps.h \
  src/features/substances/substances.h \
  src/features/substances/uptake.h
