libholon_a_SOURCES += \
  src/motion/forces.c \
  src/motion/integrator.c \
  src/motion/overload.c

kernel_sources += \
  src/motion/forces_kernel.c \
  src/motion/integrator_kernel.c

noinst_HEADERS += \
  src/motion/forces.h \
  src/motion/integrator.h \
  src/motion/overload.h
