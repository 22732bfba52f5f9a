// The vector loop that lists the rows of some types.
#include "base/simd.h"
#include "world/searches.h"

void KERNEL(rows_of_types)(const uint8_t *type_of, Row count, TypeSet types, RowList *rows) {
  LIST_RESERVE(*rows, (size_t)count + LANES);
  Row *next = rows->items;
  Floats low = (Floats)simd_words((uint32_t)types), high = (Floats)simd_words((uint32_t)(types >> 32));
  for (Row first = 0; first < count; first += LANES) {
    Words type = simd_load_bytes(type_of + first), half = (Words)simd_choose((Ints)type < 32, low, high);
    unsigned bits = simd_unequal(half >> (type & 31) & 1, (Words){0}) & simd_first_bits(count - first);
    simd_store(next, simd_compress(first + (Words)simd_lanes(), bits));
    next += __builtin_popcount(bits);
  }
  rows->count = (size_t)(next - rows->items);
}
