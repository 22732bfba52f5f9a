// Interpolation at walls does not conserve mass. Most of what a cell loses is the flow along the wall, which
// its neighbours gain, and giving that back would roughen the wall. So only what a patch of wall loses as a
// whole is given back, evenly to its cells.
#pragma once

#include "features/fluid/links.h"

// A patch is made of cells with cut links that lie in one tile, and that open links join.
typedef struct {
  uint32_t cell, patch;
  uint32_t end_link; // its cut links follow those of the one before, up to this
} WallCell;

typedef struct {
  LIST(WallCell) cells;
  uint32_t *end_of_tile; // for each of the rank's tiles, how many of those it and the earlier ones have
  size_t count;
  float *sums, *shares; // by patch; the second is each cell's
} WallPatches;

void leaks_plan(WallPatches *patches, const FluidDomain *domain, const FluidLinks *links);
void leaks_free(WallPatches *patches);
// For a range of wall cells that is made of whole tiles. `lost` is by cut link, and `returned` by cell.
void leaks_return(const WallPatches *patches, size_t first, size_t end, const float *lost, float *returned);
