# One Makefile for the whole tree: each folder's fragment adds to the lists declared here.

# XXH_INLINE_ALL is empty, like the #define that xxhash documents, so a source may repeat it.
AM_CPPFLAGS = -I$(top_srcdir)/src -I$(top_srcdir) -D_GNU_SOURCE -DXXH_INLINE_ALL= $(DEPENDENCY_CPPFLAGS) \
  -DHOLON_DATA_FOLDER='"$(pkgdatadir)"'
AM_CFLAGS = -std=c17 $(WARNING_CFLAGS)

# Every bit of a result depends on these, so they follow the user's flags, even those given to make.
override CFLAGS += -fno-fast-math -ffp-contract=off -fno-math-errno -fno-trapping-math
# objcopy, below, can hide neither link-time bytecode's symbols nor common ones.
override CFLAGS += -fno-lto -fno-common

bin_PROGRAMS = holon
EXTRA_holon_SOURCES = tests/leaks.c
holon_LDADD = libholon.a $(sanitizer_objects)

noinst_LIBRARIES = libholon.a
libholon_a_SOURCES =
noinst_HEADERS =

# A kernel is compiled once for each instruction set. The objects join libholon.a, since kernels and other
# sources call each other and separate archives would have no order to be linked in.
kernel_sources =
EXTRA_LIBRARIES = libportable.a libavx2.a libavx512.a libneon.a
libportable_a_SOURCES = $(kernel_sources)
libportable_a_CFLAGS = $(AM_CFLAGS) -Wno-psabi -DKERNEL_VARIANT=portable
libavx2_a_SOURCES = $(kernel_sources)
libavx2_a_CFLAGS = $(AM_CFLAGS) -Wno-psabi -DKERNEL_VARIANT=avx2 -mavx2 -mpopcnt -mbmi
libavx512_a_SOURCES = $(kernel_sources)
libavx512_a_CFLAGS = $(AM_CFLAGS) -DKERNEL_VARIANT=avx512 -mavx512f -mavx512dq -mavx512bw -mavx512vl -mpopcnt -mbmi \
  -mprefer-vector-width=512
libneon_a_SOURCES = $(kernel_sources)
libneon_a_CFLAGS = $(AM_CFLAGS) -Wno-psabi -DKERNEL_VARIANT=neon -DWITH_NEON
libholon_a_DEPENDENCIES = $(libholon_a_LIBADD)
libholon_a_LIBADD = $(libportable_a_OBJECTS)
if X86_KERNELS
libholon_a_LIBADD += $(libavx2_a_OBJECTS) $(libavx512_a_OBJECTS)
endif
if NEON_KERNELS
libholon_a_LIBADD += $(libneon_a_OBJECTS)
endif
.PHONY: kernels
kernels: $(libholon_a_LIBADD)

# The installed library is the program's own objects, joined into one in which only holon_* is global, so that
# no other name can collide with a user's.
lib_LIBRARIES = public/libholon.a
public_libholon_a_SOURCES =
public_libholon_a_LIBADD = public/holon.o
MOSTLYCLEANFILES = public/holon.o public/joined.o
public/holon.o: libholon.a
	$(AM_V_GEN)$(MKDIR_P) public && $(LD) -r --whole-archive libholon.a -o public/joined.o
	$(AM_V_at)$(OBJCOPY) --wildcard --keep-global-symbol='holon_*' public/joined.o $@

include_HEADERS = src/engine/holon.h
pkgconfigdir = $(libdir)/pkgconfig
pkgconfig_DATA = holon.pc

# Automake leaves the folders that it made. These are holon's alone, unless they still hold a user's files.
uninstall-hook:
	-find "$(DESTDIR)$(pkgdatadir)" "$(DESTDIR)$(docdir)" -depth -type d -empty -delete 2>/dev/null

if SANITIZERS
# float-cast-overflow is no part of `undefined`, and fixed point is made by such casts.
AM_CFLAGS += -fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all -fno-omit-frame-pointer
sanitizer_objects = tests/leaks.$(OBJEXT)
endif

dist_doc_DATA = CHANGELOG.md CITATION.cff LICENSE README.md
dist_man1_MANS = docs/holon.1
EXTRA_DIST = dev pyproject.toml .ci/run .clang-format .clang-tidy tests/.clang-tidy .gitignore

include src/abstraction/bodies/Makefile.am
include src/abstraction/groups/Makefile.am
include src/base/Makefile.am
include src/cli/Makefile.am
include src/engine/Makefile.am
include src/features/crowds/Makefile.am
include src/features/data/Makefile.am
include src/features/flows/Makefile.am
include src/features/fluid/Makefile.am
include src/features/lineage/Makefile.am
include src/features/patches/Makefile.am
include src/features/keys/Makefile.am
include src/features/links/Makefile.am
include src/features/messages/Makefile.am
include src/features/minds/Makefile.am
include src/features/norms/Makefile.am
include src/features/order/Makefile.am
include src/features/senses/Makefile.am
include src/features/sites/Makefile.am
include src/features/spaceless/Makefile.am
include src/features/substances/Makefile.am
include src/features/traffic/Makefile.am
include src/formats/Makefile.am
include src/geometry/Makefile.am
include src/inference/Makefile.am
include src/language/Makefile.am
include src/lattice/Makefile.am
include src/loader/Makefile.am
include src/model/Makefile.am
include src/motion/Makefile.am
include src/neighbours/Makefile.am
include src/population/Makefile.am
include src/rules/Makefile.am
include src/state/Makefile.am
include src/view/Makefile.am
include src/world/Makefile.am
include io/Makefile.am
include jobs/cluster/Makefile.am
include jobs/compare/Makefile.am
include jobs/folder/Makefile.am
include jobs/run/Makefile.am
include jobs/sweep/Makefile.am
include partition/Makefile.am
include examples/Makefile.am
include examples/flows/Makefile.am
include io/python/Makefile.am
include io/viewer/Makefile.am
include docs/Makefile.am
include packaging/Makefile.am
include bench/Makefile.am
include tests/Makefile.am
include tests/fuzz/Makefile.am
