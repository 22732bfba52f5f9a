libholon_a_SOURCES += \
  src/base/comm.c \
  src/base/comm_counts.c \
  src/base/distributions.c \
  src/base/error.c \
  src/base/exact.c \
  src/base/kernel.c \
  src/base/key_sort.c \
  src/base/map.c \
  src/base/memory.c \
  src/base/memory_limits.c \
  src/base/spelling.c \
  src/base/whole_file.c

noinst_HEADERS += \
  src/base/comm.h \
  src/base/comm_counts.h \
  src/base/contest.h \
  src/base/distributions.h \
  src/base/dither.h \
  src/base/error.h \
  src/base/exact.h \
  src/base/heap.h \
  src/base/invariant.h \
  src/base/kernel.h \
  src/base/key_sort.h \
  src/base/map.h \
  src/base/maths.h \
  src/base/memory.h \
  src/base/memory_limits.h \
  src/base/random.h \
  src/base/shuffle.h \
  src/base/simd.h \
  src/base/simd_avx2.h \
  src/base/simd_avx512.h \
  src/base/simd_doubles.h \
  src/base/simd_neon.h \
  src/base/simd_portable.h \
  src/base/spelling.h \
  src/base/stopwatch.h \
  src/base/vec2.h \
  src/base/vector.h \
  src/base/whole_file.h
