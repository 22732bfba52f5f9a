// Finds which of many boxes may hold a point, by x and y alone.
#pragma once

#include "base/vec2.h"
#include "geometry/bounds.h"

typedef struct {
  Bounds bounds;
  int side; // in cells
  uint32_t *first, *listed;
} BoundsGrid;

typedef struct {
  const uint32_t *next, *end;
} BoundsRun;

// Some boxes may be empty.
BoundsGrid bounds_grid_create(const Bounds *boxes, size_t count);
void bounds_grid_free(BoundsGrid *grid);
// The indices of all the boxes that hold the point, and some more.
BoundsRun bounds_grid_near(const BoundsGrid *grid, Vec2 point);
