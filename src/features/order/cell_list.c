// Adds agents to a list of cells, and removes them.
#include "features/order/cell_list.h"

#include <string.h>

enum { AGENTS_PER_BUCKET = 4 };

void cell_list_clear(CellList *list, const Box *box, double reach, size_t expected) {
  size_t buckets = MAX_CELLS_NEAR;
  while (buckets * AGENTS_PER_BUCKET < expected) buckets *= 2;
  list->grid = cell_grid_create(box, reach);
  list->reach = (float)reach;
  memcpy(list->quantum, box->narrow_quantum, sizeof list->quantum);
  LIST_RESIZE(list->buckets, buckets);
  memset(list->buckets.items, 0, buckets * sizeof(CellBucket));
  list->count = list->chunks.count = list->next.count = list->spare.count = 0;
  LIST_PUSH(list->chunks, (CellChunk){0});
  LIST_PUSH(list->next, NO_CHUNK);
}

void cell_list_free(CellList *list) {
  free(list->buckets.items);
  free(list->chunks.items);
  free(list->next.items);
  free(list->spare.items);
  free(list->slot.items);
}

static CellBucket *bucket_at(const CellList *list, Position position) {
  return &list->buckets.items[cell_hash_at(&list->grid, position) & (list->buckets.count - 1)];
}

static uint32_t take_chunk(CellList *list) {
  if (list->spare.count > 0) return list->spare.items[--list->spare.count];
  LIST_PUSH(list->chunks, (CellChunk){0});
  LIST_PUSH(list->next, 0);
  return (uint32_t)list->chunks.count - 1;
}

static void put(CellList *list, uint32_t slot, Row row, const uint32_t at[3]) {
  CellChunk *chunk = &list->chunks.items[slot / MAX_LANES];
  for (int axis = 0; axis < 3; axis++) chunk->at[axis][slot % MAX_LANES] = at[axis];
  chunk->rows[slot % MAX_LANES] = row;
  list->slot.items[row] = slot;
}

void cell_list_add(CellList *list, Row row, Position position) {
  CellBucket *bucket = bucket_at(list, position);
  if (bucket->count % MAX_LANES == 0) {
    uint32_t chunk = take_chunk(list);
    list->next.items[chunk] = bucket->first;
    bucket->first = chunk;
  }
  LIST_RESERVE(list->slot, (size_t)row + 1);
  put(list, bucket->first * MAX_LANES + bucket->count++ % MAX_LANES, row, position.at);
  list->count++;
}

void cell_list_remove(CellList *list, Row row, Position position) {
  CellBucket *bucket = bucket_at(list, position);
  const CellChunk *first = &list->chunks.items[bucket->first];
  uint32_t last = --bucket->count % MAX_LANES;
  put(list, list->slot.items[row], first->rows[last],
      (const uint32_t[3]){first->at[0][last], first->at[1][last], first->at[2][last]});
  list->count--;
  if (last > 0) return;
  LIST_PUSH(list->spare, bucket->first);
  bucket->first = list->next.items[bucket->first];
}

void cell_list_move(CellList *list, Row row, Position from, Position to) {
  if (bucket_at(list, from) == bucket_at(list, to)) {
    put(list, list->slot.items[row], row, to.at);
    return;
  }
  cell_list_remove(list, row, from);
  cell_list_add(list, row, to);
}
