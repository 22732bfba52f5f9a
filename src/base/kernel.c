#include "base/kernel.h"

#include <stdlib.h>
#include <string.h>

bool kernel_use_avx2;
uint64_t kernel_selected_lanes[256];

__attribute__((constructor)) static void choose_kernels(void) {
#ifdef HAVE_AVX2_KERNELS
  const char *wanted = getenv("HOLON_SIMD");
  __builtin_cpu_init();
  kernel_use_avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi") &&
                    !(wanted && strcmp(wanted, "portable") == 0);
#endif
  for (unsigned mask = 0; mask < 256; mask++)
    for (int lane = LANES - 1; lane >= 0; lane--)
      if (mask >> lane & 1) kernel_selected_lanes[mask] = kernel_selected_lanes[mask] << 8 | (uint64_t)lane;
}
