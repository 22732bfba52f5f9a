// The vector loops that pick out the rows which a search is for.
#include "base/simd.h"
#include "world/searches.h"

// 1 in each lane whose type is in the set, and else 0.
SIMD Words are_among(Words type, TypeSet types) {
  Floats low = (Floats)simd_words((uint32_t)types), high = (Floats)simd_words((uint32_t)(types >> 32));
  return (Words)simd_choose((Ints)type < 32, low, high) >> (type & 31) & 1;
}

void KERNEL(rows_of_types)(const uint8_t *type_of, Row count, TypeSet types, RowList *rows) {
  LIST_RESERVE(*rows, (size_t)count + LANES);
  Row *next = rows->items;
  for (Row first = 0; first < count; first += LANES) {
    unsigned bits = simd_unequal(are_among(simd_load_bytes(type_of + first), types), (Words){0}) &
                    simd_first_bits(count - first);
    simd_store(next, simd_compress(first + (Words)simd_lanes(), bits));
    next += __builtin_popcount(bits);
  }
  rows->count = (size_t)(next - rows->items);
}

void KERNEL(touching_mark)(const Agents *agents, const uint32_t *bit_of, uint32_t *marks) {
  enum { AT_ONCE = 2048 };
  const Model *model = agents->model;
  const uint8_t *type = agents->type, *held = agents->held;
  for (Row first = 0, end; first < agents->table.count; first = end) {
    end = agents->table.count - first < AT_ONCE ? agents->table.count : first + AT_ONCE;
    // A member may touch siblings, which are no contacts.
    for (Row row = first; row < end; row += LANES)
      simd_store(marks + row,
                 held ? (Words)(simd_load_bytes(held + row) != 0) << MARKED_SEARCHES : (Words){0});
    for (size_t i = 0; i < model->searches.count; i++) {
      const Search search = model->searches.items[i];
      const uint32_t bit = bit_of[i];
      const uint8_t *flags = search.flag == NO_INDEX ? NULL : agents->variable[search.flag];
      for (Row row = first; bit && row < end; row += LANES) {
        Words found = -are_among(simd_load_bytes(type + row), search.types) & bit;
        if (flags) found &= (Words)(simd_load_bytes(flags + row) == (uint32_t)search.flag_value);
        simd_store(marks + row, simd_load(marks + row) | found);
      }
    }
  }
}
