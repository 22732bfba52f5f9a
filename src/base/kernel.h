// Dispatch of kernels by instruction set. Files named *_kernel.c are compiled for any processor, and either
// for AVX2 and AVX-512 or for NEON. All give the same bits.
#pragma once

#include <stdbool.h>
#include <stdint.h>

// Kernels work on up to this many rows at once, and may read as many past the end of an array.
enum { MAX_LANES = 16 };

#ifdef HAVE_NEON_KERNELS
typedef enum { KERNELS_PORTABLE, KERNELS_NEON } KernelSet;
#else
typedef enum { KERNELS_PORTABLE, KERNELS_AVX2, KERNELS_AVX512 } KernelSet;
#endif

// The widest that the processor has, unless HOLON_SIMD names a narrower one.
extern KernelSet kernel_set;
extern const char *const kernel_set_names[];
// For each mask of eight bits, the lanes that it selects, one to a byte.
extern uint64_t kernel_selected_lanes[256];

#define KERNEL_JOIN(name, variant) name##_##variant
#define KERNEL_NAME(name, variant) KERNEL_JOIN(name, variant)
// Names a kernel where it is defined.
#define KERNEL(name) KERNEL_NAME(name, KERNEL_VARIANT)
#define KERNEL_DECLARE(result, name, ...)                                                                    \
  result name##_portable(__VA_ARGS__);                                                                       \
  result name##_neon(__VA_ARGS__);                                                                           \
  result name##_avx2(__VA_ARGS__);                                                                           \
  result name##_avx512(__VA_ARGS__)

#ifdef HAVE_X86_KERNELS
#define KERNEL_CALL(name, ...)                                                                               \
  (kernel_set == KERNELS_AVX512 ? name##_avx512                                                              \
   : kernel_set == KERNELS_AVX2 ? name##_avx2                                                                \
                                : name##_portable)(__VA_ARGS__)
#elif defined HAVE_NEON_KERNELS
#define KERNEL_CALL(name, ...) (kernel_set == KERNELS_NEON ? name##_neon : name##_portable)(__VA_ARGS__)
#else
#define KERNEL_CALL(name, ...) name##_portable(__VA_ARGS__)
#endif
