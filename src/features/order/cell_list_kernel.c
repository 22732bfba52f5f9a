// The vector loop of the search in a list of cells.
#include "base/simd.h"
#include "features/order/cell_list.h"

void KERNEL(cell_list_find)(const CellList *list, Row row, Position position, RowList *found) {
  uint32_t hashes[MAX_CELLS_NEAR];
  int count = cell_hashes_near(&list->grid, position, (uint32_t)list->buckets.count - 1, hashes);
  size_t most = MAX_LANES;
  for (int i = 0; i < count; i++) most += list->buckets.items[hashes[i]].count;
  LIST_RESERVE(*found, most);
  Row *next = found->items;
  const Floats limit = simd_floats(list->reach * list->reach),
               quantum[3] = {simd_floats(list->quantum[0]), simd_floats(list->quantum[1]),
                             simd_floats(list->quantum[2])};
  for (int i = 0; i < count; i++) {
    CellBucket bucket = list->buckets.items[hashes[i]];
    for (uint32_t index = bucket.first, left = bucket.count; left > 0; index = list->next.items[index]) {
      const CellChunk *chunk = &list->chunks.items[index];
      int32_t filled = (int32_t)((left - 1) % MAX_LANES) + 1;
      left -= (uint32_t)filled;
      for (int32_t lane = 0; lane < MAX_LANES; lane += LANES) {
        Floats d[3];
        for (int axis = 0; axis < 3; axis++)
          d[axis] =
              simd_signed_to_floats(position.at[axis] - simd_load(chunk->at[axis] + lane)) * quantum[axis];
        Words rows = simd_load(chunk->rows + lane);
        Mask others = simd_mask_unequal(simd_mask_first(filled - lane), rows, simd_words(row));
        unsigned bits = simd_mask_bits(simd_mask_below(others, simd_dot(d, d), limit));
        simd_store(next, simd_compress(rows, bits));
        next += __builtin_popcount(bits);
      }
    }
  }
  found->count = (size_t)(next - found->items);
}
