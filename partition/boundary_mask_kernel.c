// The vector loop that lists the rows in marked squares.
#include "base/simd.h"
#include "partition/boundary_mask.h"

SIMD unsigned near_border_lanes(const BoundaryMask *boundary, const Position *positions) {
  Quads at = simd_load_quads(positions);
  Ints is_off = {0};
  Words square = {0};
#pragma GCC unroll 3
  for (int axis = 2; axis >= 0; axis--) {
    Words offset = at.at[axis] - boundary->frame.low[axis];
    is_off |= offset > boundary->frame.last[axis];
    // In two, since the shift may be a whole word.
    int half = boundary->shift[axis] / 2;
    square = square << boundary->bits[axis] | offset >> half >> (boundary->shift[axis] - half);
  }
  square &= ~(Words)is_off;
  return simd_bits(is_off) |
         simd_unequal(simd_gather(boundary->is_near_border, square / 4) >> square % 4 * 8 & 1, (Words){0});
}

void KERNEL(boundary_mask_list)(const BoundaryMask *shared, const Position *positions, Row count,
                                RowList *near_border) {
  const BoundaryMask boundary = *shared;
  Position last[LANES] = {0};
  for (Row row = 0; row < count; row += LANES) {
    bool is_whole = count - row >= LANES;
    if (!is_whole) memcpy(last, positions + row, (count - row) * sizeof *positions);
    unsigned lanes =
        near_border_lanes(&boundary, is_whole ? positions + row : last) & simd_first_bits(count - row);
    LIST_RESERVE(*near_border, near_border->count + LANES);
    simd_store(near_border->items + near_border->count, simd_compress((Words)simd_lanes() + row, lanes));
    near_border->count += (size_t)__builtin_popcount(lanes);
  }
}
