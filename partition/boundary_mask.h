// A coarse grid over a rank's blocks, which tells at a glance that most rows are far from any other rank's.
#pragma once

#include "base/kernel.h"
#include "partition/decomposition.h"

typedef struct {
  Block frame;
  int shift[3], bits[3];   // a square is 2^shift quanta wide, and there are 2^bits of them
  uint8_t *is_near_border; // by square; read a word at a time
} BoundaryMask;

// Marks the squares that come within `reach` quanta of another rank's blocks. It is as fine as suits a scan
// of `rows` places.
BoundaryMask boundary_mask_fill(const Decomposition *decomposition, int rank, const uint32_t reach[3],
                                Row rows);
void boundary_mask_free(BoundaryMask *boundary);

// Whether a place is in a marked square, or off the mask.
static inline bool boundary_mask_marks(const BoundaryMask *boundary, Position position) {
  size_t square = 0;
  if (!block_holds(&boundary->frame, position)) return true;
  for (int axis = 2; axis >= 0; axis--)
    square = square << boundary->bits[axis] |
             (uint64_t)(position.at[axis] - boundary->frame.low[axis]) >> boundary->shift[axis];
  return boundary->is_near_border[square];
}

enum { BORDER_BATCH = 256, BORDER_ROOM = BORDER_BATCH + 2 * MAX_LANES };

// Rows that are in a marked square or off the mask, in rising order.
typedef struct {
  size_t count;
  Row rows[BORDER_ROOM];
  uint32_t at[3][BORDER_ROOM];
} BorderBatch;

// Fills a batch from the rows from `first` on, and returns the row at which to go on.
KERNEL_DECLARE(Row, boundary_mask_scan, const BoundaryMask *boundary, const Position *positions, Row first,
               Row end, BorderBatch *batch);
// The least block around a batch that is not empty, as seen from the middle of `frame`.
KERNEL_DECLARE(Block, border_batch_bounds, const BorderBatch *batch, const Block *frame);
// Lists the batch's rows that are in any of the blocks, and returns how many. `rows` has BORDER_ROOM.
KERNEL_DECLARE(size_t, border_batch_within, const BorderBatch *batch, const Block *blocks, size_t count,
               Row *rows);
