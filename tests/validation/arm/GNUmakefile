# Cross-compiles the simulation for 64-bit Arm, to run on one rank under qemu-user. ./dev arm runs this in
# a build folder, into which it has unpacked the small libraries that the loader needs.
#
# The headers of MPI, HDF5 and METIS are the host's. Nothing here reaches their functions, but for the few in
# one_rank.c, so those stay unresolved.

here := $(dir $(MAKEFILE_LIST))
root := $(here)../../..
VPATH = $(root)

found := $(patsubst $(root)/%,%,$(wildcard $(root)/src/*/*.c $(root)/src/*/*/*.c $(root)/partition/*.c))
sources := $(filter-out src/cli/% src/view/% src/geometry/projection.c,$(found))
sources += tests/validation/arm/driver.c tests/validation/arm/one_rank.c
kernels := $(filter %_kernel.c,$(sources))
objects := $(patsubst %.c,%.o,$(filter-out $(kernels),$(sources))) $(kernels:.c=.portable.o) $(kernels:.c=.neon.o)

CC = aarch64-linux-gnu-gcc
CPPFLAGS := -I$(root)/src -I$(root) -D_GNU_SOURCE -DXXH_INLINE_ALL= -DHAVE_NEON_KERNELS -DHOLON_DATA_FOLDER='""' \
  -DPACKAGE_VERSION='""' -DSIZEOF_IDX_T=4 $(patsubst -I%,-isystem %,$(shell pkg-config --cflags-only-I ompi-c hdf5-openmpi)) \
  -idirafter /usr/include -idirafter /usr/include/$(shell gcc -print-multiarch) -MMD -MP
# Those on which bits depend are as in Makefile.am.
CFLAGS = -std=c17 -Wall -Wextra -Wconversion -Werror -fno-pie -ffunction-sections \
  -fno-fast-math -ffp-contract=off -fno-math-errno -fno-trapping-math
libraries = $(foreach name,yaml-0 z geos_c expat jansson gsl gslcblas,$(firstword $(wildcard libraries/lib$(name).so.*)))

driver: $(objects)
	$(CC) -no-pie $^ $(libraries) -lm -Wl,--gc-sections,--unresolved-symbols=ignore-all -o $@

compile = mkdir -p $(@D) && $(CC) $(CPPFLAGS) $(CFLAGS) -c $< -o $@

%.portable.o: %.c
	$(compile) -O3 -Wno-psabi -DKERNEL_VARIANT=portable
%.neon.o: %.c
	$(compile) -O3 -Wno-psabi -DKERNEL_VARIANT=neon -DWITH_NEON
%.o: %.c
	$(compile) -O1

-include $(objects:.o=.d)
