// Files named *_kernel.c are compiled once for any processor and once for AVX2. Both give the same bits.
#pragma once

#include <stdbool.h>
#include <stdint.h>

// Kernels work on this many rows at once, and may read as many past the end of an array.
enum { LANES = 8 };

// False if the processor lacks AVX2, or the environment has HOLON_SIMD=portable.
extern bool kernel_use_avx2;
// For each mask of eight bits, the lanes that it selects, one to a byte.
extern uint64_t kernel_selected_lanes[256];

#define KERNEL_JOIN(name, variant) name##_##variant
#define KERNEL_NAME(name, variant) KERNEL_JOIN(name, variant)
// Names a kernel where it is defined.
#define KERNEL(name) KERNEL_NAME(name, KERNEL_VARIANT)
#define KERNEL_DECLARE(result, name, ...)                                                                    \
  result name##_portable(__VA_ARGS__);                                                                       \
  result name##_avx2(__VA_ARGS__)

#ifdef HAVE_AVX2_KERNELS
#define KERNEL_CALL(name, ...) (kernel_use_avx2 ? name##_avx2(__VA_ARGS__) : name##_portable(__VA_ARGS__))
#else
#define KERNEL_CALL(name, ...) name##_portable(__VA_ARGS__)
#endif
