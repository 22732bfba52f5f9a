// The vector loop of the search in a list of cells.
#include "base/simd.h"
#include "features/order/cell_list.h"

typedef struct {
  Words centre[3], self;
  Floats quantum[3], limit;
} Seeker;

SIMD Row *add_near(const Seeker *seeker, const CellChunk *chunk, int32_t filled, int dimensions, Row *next) {
  for (int32_t lane = 0; lane < MAX_LANES; lane += LANES) {
    Floats d[3] = {0};
    for (int axis = 0; axis < dimensions; axis++)
      d[axis] = simd_signed_to_floats(seeker->centre[axis] - simd_load(chunk->at[axis] + lane)) *
                seeker->quantum[axis];
    Words rows = simd_load(chunk->rows + lane);
    Mask others = simd_mask_unequal(simd_mask_first(filled - lane), rows, seeker->self);
    unsigned bits = simd_mask_bits(simd_mask_below(others, simd_dot(d, d), seeker->limit));
    simd_store(next, simd_compress(rows, bits));
    next += __builtin_popcount(bits);
  }
  return next;
}

// The length of a chain cannot be foreseen. So all first chunks are searched, even if empty, and the full
// ones are then taken from one list.
SIMD void search(const CellList *list, Row row, Position position, int dimensions, RowList *found) {
  Seeker seeker = {.self = simd_words(row), .limit = simd_floats(list->reach * list->reach)};
  for (int axis = 0; axis < dimensions; axis++) {
    seeker.centre[axis] = simd_words(position.at[axis]);
    seeker.quantum[axis] = simd_floats(list->quantum[axis]);
  }
  uint32_t hashes[MAX_CELLS_NEAR], chains[MAX_CELLS_NEAR + 1],
      chain_count = 0,
      distinct =
          cell_hashes_near(&list->grid, dimensions, position, (uint32_t)list->buckets.count - 1, hashes);
  LIST_RESERVE(*found, list->count + MAX_LANES);
  Row *next = found->items;
#pragma GCC unroll 4
  for (int i = 0; i < 1 << dimensions; i++) {
    CellBucket bucket = list->buckets.items[hashes[i]];
    if (!(distinct >> i & 1)) bucket = (CellBucket){0};
    int32_t filled = bucket.count ? (int32_t)((bucket.count - 1) % MAX_LANES) + 1 : 0;
    next = add_near(&seeker, &list->chunks.items[bucket.first], filled, dimensions, next);
    chain_count += (chains[chain_count] = list->next.items[bucket.first]) != NO_CHUNK;
  }
  while (chain_count > 0) {
    uint32_t chunk = chains[--chain_count];
    next = add_near(&seeker, &list->chunks.items[chunk], MAX_LANES, dimensions, next);
    chain_count += (chains[chain_count] = list->next.items[chunk]) != NO_CHUNK;
  }
  found->count = (size_t)(next - found->items);
}

void KERNEL(cell_list_find)(const CellList *list, Row row, Position position, RowList *found) {
  if (list->grid.dimensions == 2)
    search(list, row, position, 2, found);
  else
    search(list, row, position, 3, found);
}
