// The vector loop that finds the members with rules pending.
#include "base/simd.h"
#include "rules/pending.h"

void KERNEL(pending_list)(const Agents *agents, const uint32_t due[MAX_TYPES], RowList *rows) {
  Row owned = agents->table.owned;
  uint32_t any = 0;
  for (int type = 0; type < MAX_TYPES; type++) any |= due[type];
  LIST_RESERVE(*rows, (size_t)owned + LANES);
  const uint32_t *pending = agents->pending;
  Row *next = rows->items;
  for (Row row = 0; row < owned; row += LANES) {
    Words rules = simd_load(pending + row);
    if (!simd_unequal(rules & any, (Words){0})) continue;
    rules &= simd_gather(due, simd_load_bytes(agents->type + row) % MAX_TYPES);
    unsigned lanes = simd_unequal(rules, (Words){0}) & simd_first_bits(owned - row);
    simd_store(next, simd_compress((Words)simd_lanes() + row, lanes));
    next += __builtin_popcount(lanes);
  }
  rows->count = (size_t)(next - rows->items);
}
