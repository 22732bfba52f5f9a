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
// Adds the rows that are in a marked square or off the mask, in rising order.
KERNEL_DECLARE(void, boundary_mask_list, const BoundaryMask *boundary, const Position *positions, Row count,
               RowList *near_border);
