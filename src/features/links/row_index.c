// A hash table of rows by id, which hashes only the rows that have changed.
#include "features/links/row_index.h"

#include "base/map.h"

#include <string.h>

enum { SLOTS_PER_ROW = 3, LEAST_SLOTS = 64 };

void row_index_free(RowIndex *index) {
  free(index->ids.items);
  free(index->slots.items);
}

// The id's slot, or else the empty one that it would take.
static Row *slot_of(const RowIndex *index, uint64_t id) {
  size_t at = (size_t)((uint64_t)map_hash(id) * index->slots.count >> 32);
  for (;; at = at + 1 == index->slots.count ? 0 : at + 1) {
    Row row = index->slots.items[at];
    if (row == ROW_NONE || (row < index->ids.count && index->ids.items[row] == id))
      return &index->slots.items[at];
  }
}

Row row_index_find(const RowIndex *index, uint64_t id) {
  return index->ids.count > 0 ? *slot_of(index, id) : ROW_NONE;
}

bool row_index_holds(const RowIndex *index, const Table *table) {
  return index->ids.count <= table->count &&
         (index->ids.count == 0 ||
          memcmp(index->ids.items, table->id, index->ids.count * sizeof *table->id) == 0);
}

static bool is_in_place(const RowIndex *index, const Table *table, Row row) {
  return row < index->ids.count && index->ids.items[row] == table->id[row];
}

Row *row_index_renumber(const RowIndex *index, const Table *table, Row count) {
  Row *new_row = memory_resize(NULL, index->ids.count + 1, sizeof(Row));
  memset(new_row, 0xff, index->ids.count * sizeof(Row));
  for (Row row = 0; row < count; row++) {
    Row old = is_in_place(index, table, row) ? row : row_index_find(index, table->id[row]);
    if (old != ROW_NONE) new_row[old] = row;
  }
  return new_row;
}

static void enter(RowIndex *index, Row row) {
  Row *slot = slot_of(index, index->ids.items[row]);
  index->used += *slot == ROW_NONE;
  *slot = row;
}

void row_index_update(RowIndex *index, const Table *table) {
  RowList changed = {0};
  for (Row row = 0; row < table->count; row++)
    if (!is_in_place(index, table, row)) LIST_PUSH(changed, row);
  LIST_RESIZE(index->ids, table->count);
  for (size_t i = 0; i < changed.count; i++) index->ids.items[changed.items[i]] = table->id[changed.items[i]];
  if (2 * (index->used + changed.count) < index->slots.count) {
    for (size_t i = 0; i < changed.count; i++) enter(index, changed.items[i]);
  } else {
    size_t slots = SLOTS_PER_ROW * (size_t)table->count + LEAST_SLOTS;
    LIST_RESIZE(index->slots, slots < UINT32_MAX ? slots : UINT32_MAX);
    memset(index->slots.items, 0xff, index->slots.count * sizeof(Row));
    index->used = 0;
    for (Row row = 0; row < table->count; row++) enter(index, row);
  }
  free(changed.items);
}
