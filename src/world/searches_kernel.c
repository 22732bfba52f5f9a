// The vector loops that pick out the rows which a search is for.
#include "base/simd.h"
#include "world/searches.h"

// 1 in each lane whose type is in the set, and else 0.
SIMD Words are_among(Words type, TypeSet types) {
  Floats low = (Floats)simd_words((uint32_t)types), high = (Floats)simd_words((uint32_t)(types >> 32));
  return (Words)simd_choose((Ints)type < 32, low, high) >> (type & 31) & 1;
}

SIMD void list_rows(const uint8_t *type_of, Row count, TypeSet types, const uint8_t *flags, bool value,
                    RowList *rows) {
  LIST_RESERVE(*rows, (size_t)count + LANES);
  Row *next = rows->items;
  for (Row first = 0; first < count; first += LANES) {
    unsigned bits = simd_unequal(are_among(simd_load_bytes(type_of + first), types), (Words){0}) &
                    simd_first_bits(count - first);
    if (flags) bits &= ~simd_unequal(simd_load_bytes(flags + first), simd_words(value));
    simd_store(next, simd_compress(first + (Words)simd_lanes(), bits));
    next += __builtin_popcount(bits);
  }
  rows->count = (size_t)(next - rows->items);
}

void KERNEL(rows_of_types)(const uint8_t *type_of, Row count, TypeSet types, RowList *rows) {
  list_rows(type_of, count, types, NULL, false, rows);
}

void KERNEL(rows_sought)(const Agents *agents, const Search *search, RowList *rows) {
  list_rows(agents->type, agents->table.count, search->types,
            search->flag == NO_INDEX ? NULL : agents->variable[search->flag], search->flag_value, rows);
}

SIMD unsigned lanes_in_range(const Position *positions, const PositionRange *range, const Row *rows,
                             size_t left) {
  Quads found = simd_gather_quads(positions, rows);
  Ints is_within = simd_first(left);
#pragma GCC unroll 3
  for (int axis = 0; axis < 3; axis++) is_within &= found.at[axis] - range->first[axis] <= range->span[axis];
  return simd_bits(is_within);
}

size_t KERNEL(rows_in_range)(const Position *positions, const PositionRange *range, const Row *rows,
                             size_t count, uint32_t *chosen) {
  const PositionRange kept = *range;
  uint32_t *next = chosen;
  for (uint32_t i = 0; i < count; i += LANES) {
    unsigned bits = lanes_in_range(positions, &kept, rows + i, count - i);
    simd_store(next, simd_compress(i + (Words)simd_lanes(), bits));
    next += __builtin_popcount(bits);
  }
  return (size_t)(next - chosen);
}

// Repeats the first row, of which there must be one.
static void pad(RowList *rows) {
  LIST_RESERVE(*rows, rows->count + LANES);
  simd_store(rows->items + rows->count, simd_words(rows->items[0]));
}

static PositionRange range_around(const Agents *agents, const RowList *seekers, double reach) {
  Position from = agents->position[seekers->items[0]];
  Ints low[3] = {0}, high[3] = {0};
  for (size_t i = 0; i < seekers->count; i += LANES) {
    Quads found = simd_gather_quads(agents->position, seekers->items + i);
    for (int axis = 0; axis < 3; axis++) {
      low[axis] = simd_ints_min(low[axis], (Ints)(found.at[axis] - from.at[axis]));
      high[axis] = simd_ints_max(high[axis], (Ints)(found.at[axis] - from.at[axis]));
    }
  }
  PositionRange range;
  for (int axis = 0; axis < 3; axis++) {
    int64_t lowest = 0, highest = 0, quanta = box_reach(agents->box, axis, reach);
    for (int lane = 0; lane < LANES; lane++) {
      lowest = low[axis][lane] < lowest ? low[axis][lane] : lowest;
      highest = high[axis][lane] > highest ? high[axis][lane] : highest;
    }
    int64_t span = highest - lowest + 2 * quanta;
    range.first[axis] = from.at[axis] + (uint32_t)(lowest - quanta);
    range.span[axis] = span < UINT32_MAX ? (uint32_t)span : UINT32_MAX;
  }
  return range;
}

void KERNEL(rows_keep_around)(const Agents *agents, RowList *seekers, double reach, RowList *rows) {
  if (seekers->count == 0) rows->count = 0;
  if (rows->count == 0) return;
  pad(seekers);
  pad(rows);
  const PositionRange range = range_around(agents, seekers, reach);
  Row *items = rows->items, *next = items;
  for (size_t i = 0, count = rows->count; i < count; i += LANES) {
    unsigned bits = lanes_in_range(agents->position, &range, items + i, count - i);
    simd_store(next, simd_compress(simd_load(items + i), bits));
    next += __builtin_popcount(bits);
  }
  rows->count = (size_t)(next - items);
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
