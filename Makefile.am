# One Makefile for the whole tree: each folder's fragment adds to the lists declared here.

# XXH_INLINE_ALL is empty, like the #define that xxhash documents, so a source may repeat it.
AM_CPPFLAGS = -I$(top_srcdir)/src -I$(top_srcdir) -D_GNU_SOURCE -DXXH_INLINE_ALL= $(DEPENDENCY_CPPFLAGS)
AM_CFLAGS = -std=c17 -Wall -Wextra -Wconversion

# Every bit of a result depends on these, so they follow the user's flags, even those given to make.
override CFLAGS += -fno-fast-math -ffp-contract=off -fno-math-errno -fno-trapping-math

bin_PROGRAMS = holon
EXTRA_holon_SOURCES = tests/leaks.c
holon_LDADD = libholon.a $(sanitizer_objects)

noinst_LIBRARIES = libholon.a
libholon_a_SOURCES =
noinst_HEADERS =

# A kernel is compiled once for each instruction set. The objects join libholon.a, since kernels and other
# sources call each other and separate archives would have no order to be linked in.
kernel_sources =
EXTRA_LIBRARIES = libportable.a libavx2.a
libportable_a_SOURCES = $(kernel_sources)
libportable_a_CFLAGS = $(AM_CFLAGS) -Wno-psabi -DKERNEL_VARIANT=portable
libavx2_a_SOURCES = $(kernel_sources)
# Never -mfma: a fused multiply-add rounds differently from the portable path.
libavx2_a_CFLAGS = $(AM_CFLAGS) -Wno-psabi -DKERNEL_VARIANT=avx2 -mavx2 -mpopcnt -mbmi
libholon_a_DEPENDENCIES = $(libholon_a_LIBADD)
libholon_a_LIBADD = $(libportable_a_OBJECTS)
if AVX2_KERNELS
libholon_a_LIBADD += $(libavx2_a_OBJECTS)
endif

if SANITIZERS
# float-cast-overflow is no part of `undefined`, and fixed point is made by such casts.
AM_CFLAGS += -fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all -fno-omit-frame-pointer
sanitizer_objects = tests/leaks.$(OBJEXT)
endif

EXTRA_DIST = LICENSE dev pyproject.toml .clang-format .clang-tidy

include src/Makefile.am
include partition/Makefile.am
include io/Makefile.am
include jobs/Makefile.am
include examples/Makefile.am
include bench/Makefile.am
include tests/Makefile.am
