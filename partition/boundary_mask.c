// Marks the squares of a coarse grid that lie near another rank's blocks.
#include "partition/boundary_mask.h"

#include <string.h>

enum { ROWS_PER_SQUARE = 16, MAX_BITS = 18 };

// Of squares along one axis.
typedef struct {
  size_t first, end;
} AxisRange;

static void choose_squares(BoundaryMask *boundary, const Box *box, Row rows) {
  for (int axis = 0; axis < 3; axis++)
    while ((uint64_t)boundary->frame.last[axis] >> boundary->shift[axis]) boundary->shift[axis]++;
  for (int bits = 0; bits < MAX_BITS && (Row)ROWS_PER_SQUARE << bits < rows; bits++) {
    int longest = 0;
    for (int axis = 1; axis < box->dimensions; axis++)
      if (ldexp(box->quantum.at[axis], boundary->shift[axis]) >=
          ldexp(box->quantum.at[longest], boundary->shift[longest]))
        longest = axis;
    if (boundary->shift[longest] == 0) return;
    boundary->shift[longest]--;
    boundary->bits[longest]++;
  }
}

// A block that wraps around the frame's origin covers two stretches. Returns how many it covers.
static int cover(const BoundaryMask *boundary, const Block *block, int axis, AxisRange stretches[2]) {
  uint64_t low = block->low[axis] - boundary->frame.low[axis], high = low + block->last[axis],
           last = boundary->frame.last[axis];
  int count = 0, shift = boundary->shift[axis];
  if (low <= last) stretches[count++] = (AxisRange){low >> shift, ((high < last ? high : last) >> shift) + 1};
  if (high <= UINT32_MAX) return count;
  high = (uint32_t)high;
  stretches[count++] = (AxisRange){0, ((high < last ? high : last) >> shift) + 1};
  return count;
}

static void mark_squares(BoundaryMask *boundary, AxisRange x, AxisRange y, AxisRange z) {
  for (size_t k = z.first; k < z.end; k++)
    for (size_t j = y.first; j < y.end; j++)
      memset(boundary->is_near_border + ((k << boundary->bits[1] | j) << boundary->bits[0]) + x.first, 1,
             x.end - x.first);
}

static void mark_block(BoundaryMask *boundary, Block block) {
  AxisRange x[2], y[2], z[2];
  int xs = cover(boundary, &block, 0, x), ys = cover(boundary, &block, 1, y),
      zs = cover(boundary, &block, 2, z);
  for (int k = 0; k < zs; k++)
    for (int j = 0; j < ys; j++)
      for (int i = 0; i < xs; i++) mark_squares(boundary, x[i], y[j], z[k]);
}

BoundaryMask boundary_mask_fill(const Decomposition *decomposition, int rank, const uint32_t reach[3],
                                Row rows) {
  BoundaryMask boundary = {.frame = decomposition->own_bounds};
  choose_squares(&boundary, decomposition->box, rows);
  boundary.is_near_border = NEW(
      uint8_t, ((size_t)1 << (boundary.bits[0] + boundary.bits[1] + boundary.bits[2])) + sizeof(uint32_t));
  BlockList near = {0};
  decomposition_blocks_near(decomposition, &boundary.frame, reach, &near);
  for (size_t i = 0; i < near.count; i++)
    if (near.items[i].owner != rank) mark_block(&boundary, block_widened(near.items[i], reach));
  free(near.items);
  return boundary;
}

void boundary_mask_free(BoundaryMask *boundary) {
  free(boundary->is_near_border);
}
