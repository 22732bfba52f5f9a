// Lists the rows that have met a condition.
#include "base/simd.h"
#include "features/keys/candidates.h"

void KERNEL(key_rows_listed)(const uint8_t *truths, Row first, size_t count, RowList *rows) {
  LIST_RESERVE(*rows, rows->count + count + MAX_LANES);
  Row *next = rows->items + rows->count;
  for (Row i = 0; i < count; i += LANES) {
    unsigned bits = simd_unequal(simd_load_bytes(truths + i), (Words){0});
    simd_store(next, simd_compress(first + i + (Words)simd_lanes(), bits));
    next += __builtin_popcount(bits);
  }
  rows->count = (size_t)(next - rows->items);
}
