// A bounded part of one layer of a substance's grid, or of the fluid.
#pragma once

#include "io/raster.h"
#include "view/answer.h"

enum { LONGEST_SLICE_SIDE = 512 };

// A slice is this, and then a double for each cell: x fastest, and NaN within a wall.
typedef struct {
  double low[3], pitch[3]; // the first cell's low corner, from the origin of the space, and a cell's size
  double count[3];
  double stride; // the most cells of the grid that one stands for along an axis
} SliceHeading;

// The request has the `axis` that is cut, and the corners `low` and `high` of what is in view, from the
// origin of the space. The layer is that at `low`. Collective; the answer counts on
// rank 0.
Answer slice_of(const Raster *raster, const json_t *request, Vec origin, Comm *comm);
