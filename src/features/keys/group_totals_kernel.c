// Gives each asker the count of its group.
#include "features/keys/group_totals.h"

void KERNEL(key_counts_gather)(const double *counts, const uint32_t *group_of, const uint8_t *is_counted,
                               const Row *rows, double *restrict out, size_t count) {
  int32_t own[BLOCK];
  for (size_t i = 0; i < count; i++) {
    out[i] = counts[group_of[rows[i]]];
    own[i] = is_counted[rows[i]];
  }
  // One that is in no group is marked like any other, but not counted.
  for (size_t i = 0; i < count; i++) out[i] = greater_of(out[i] - own[i], 0);
}
