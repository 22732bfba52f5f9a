// The vector loops that list the rows in marked squares, and then those of them that lie in given blocks.
#include "base/simd.h"
#include "partition/boundary_mask.h"

// In rows. The processor would not fetch ahead across a page.
enum { FETCH_AHEAD = 256 };

SIMD unsigned near_border_lanes(const BoundaryMask *boundary, Quads at) {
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

Row KERNEL(boundary_mask_scan)(const BoundaryMask *shared, const Position *positions, Row first, Row end,
                               BorderBatch *batch) {
  const BoundaryMask boundary = *shared;
  Position last[LANES] = {0};
  size_t count = 0;
  Row row = first;
  for (; row < end && count < BORDER_BATCH; row += LANES) {
    bool is_whole = end - row >= LANES;
    if (!is_whole) memcpy(last, positions + row, (end - row) * sizeof *positions);
    if (end - row > FETCH_AHEAD + LANES)
#pragma GCC unroll 4
      for (size_t i = 0; i < LANES; i += 4) __builtin_prefetch(positions + row + FETCH_AHEAD + i);
    Quads at = simd_load_quads(is_whole ? positions + row : last);
    unsigned lanes = near_border_lanes(&boundary, at) & simd_first_bits(end - row);
    if (!lanes) continue;
    simd_store(batch->rows + count, simd_compress((Words)simd_lanes() + row, lanes));
#pragma GCC unroll 3
    for (int axis = 0; axis < 3; axis++)
      simd_store(batch->at[axis] + count, simd_compress(at.at[axis], lanes));
    count += (size_t)__builtin_popcount(lanes);
  }
  // Copies of the first row fill the last vector.
  for (int axis = 0; count > 0 && axis < 3; axis++)
    simd_store(batch->at[axis] + count, simd_words(batch->at[axis][0]));
  batch->count = count;
  return row < end ? row : end;
}

Block KERNEL(border_batch_bounds)(const BorderBatch *batch, const Block *frame) {
  Block bounds = {0};
  for (int axis = 0; axis < 3; axis++) {
    uint32_t middle = frame->low[axis] + frame->last[axis] / 2 + 1;
    Ints lows = (Ints)(simd_load(batch->at[axis]) - middle), highs = lows;
    for (size_t i = LANES; i < batch->count; i += LANES) {
      Ints offsets = (Ints)(simd_load(batch->at[axis] + i) - middle);
      lows = simd_ints_min(lows, offsets);
      highs = simd_ints_max(highs, offsets);
    }
    int32_t low = INT32_MAX, high = INT32_MIN;
    for (int lane = 0; lane < LANES; lane++) {
      low = lows[lane] < low ? lows[lane] : low;
      high = highs[lane] > high ? highs[lane] : high;
    }
    bounds.low[axis] = middle + (uint32_t)low;
    bounds.last[axis] = (uint32_t)high - (uint32_t)low;
  }
  return bounds;
}

size_t KERNEL(border_batch_within)(const BorderBatch *batch, const Block *blocks, size_t count, Row *rows) {
  size_t found = 0;
  for (size_t i = 0; i < batch->count; i += LANES) {
    Words x = simd_load(batch->at[0] + i), y = simd_load(batch->at[1] + i), z = simd_load(batch->at[2] + i);
    unsigned lanes = 0;
    for (const Block *block = blocks; block < blocks + count; block++)
      lanes |= ~simd_bits((x - block->low[0] > block->last[0]) | (y - block->low[1] > block->last[1]) |
                          (z - block->low[2] > block->last[2]));
    lanes &= simd_first_bits(batch->count - i);
    simd_store(rows + found, simd_compress(simd_load(batch->rows + i), lanes));
    found += (size_t)__builtin_popcount(lanes);
  }
  return found;
}
