// Chooses the instruction set whose kernels this process runs.
#include "base/kernel.h"

#include <stdlib.h>
#include <string.h>

KernelSet kernel_set;
#ifdef HAVE_NEON_KERNELS
const char *const kernel_set_names[] = {"portable", "neon"};
#else
const char *const kernel_set_names[] = {"portable", "avx2", "avx512"};
#endif
uint64_t kernel_selected_lanes[256];

static KernelSet widest_set(void) {
#ifdef HAVE_X86_KERNELS
  __builtin_cpu_init();
  if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") &&
      __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vl"))
    return KERNELS_AVX512;
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi")) return KERNELS_AVX2;
#elif defined HAVE_NEON_KERNELS
  return KERNELS_NEON; // every 64-bit Arm has it
#endif
  return KERNELS_PORTABLE;
}

__attribute__((constructor)) static void choose_kernels(void) {
  const char *wanted = getenv("HOLON_SIMD");
  KernelSet widest = widest_set();
  while (kernel_set < widest && !(wanted && strcmp(wanted, kernel_set_names[kernel_set]) == 0)) kernel_set++;
  for (unsigned mask = 0; mask < 256; mask++)
    for (int lane = 7; lane >= 0; lane--)
      if (mask >> lane & 1) kernel_selected_lanes[mask] = kernel_selected_lanes[mask] << 8 | (uint64_t)lane;
}
