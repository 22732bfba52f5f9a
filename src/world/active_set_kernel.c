// The vector loop that lists the members which bear a load.
#include "base/simd.h"
#include "world/active_set.h"

void KERNEL(active_set_list_engaged)(const Agents *agents, RowList *engaged) {
  enum { SKIPPED_AT_ONCE = 64 };
  static const uint8_t none[SKIPPED_AT_ONCE];
  Row owned = agents->table.owned;
  LIST_RESERVE(*engaged, (size_t)owned + LANES);
  const uint8_t *flags = agents->engagement;
  Row *next = engaged->items;
  for (Row first = 0; first < owned; first += SKIPPED_AT_ONCE) {
    if (owned - first >= SKIPPED_AT_ONCE && memcmp(flags + first, none, SKIPPED_AT_ONCE) == 0) continue;
    for (Row row = first; row < owned && row < first + SKIPPED_AT_ONCE; row += LANES) {
      unsigned lanes = simd_unequal(simd_load_bytes(flags + row), (Words){0}) & simd_first_bits(owned - row);
      simd_store(next, simd_compress((Words)simd_lanes() + row, lanes));
      next += __builtin_popcount(lanes);
    }
  }
  engaged->count = (size_t)(next - engaged->items);
}
