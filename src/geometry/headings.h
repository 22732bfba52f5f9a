// A direction at each node of a grid, and interpolation between them.
#pragma once

#include "base/kernel.h"
#include "geometry/way_grid.h"

// In fixed point, so that one load gives two nodes of a row. The fourth part is unused.
typedef struct {
  int16_t at[4];
} Heading;

enum { HEADING_UNIT = 1 << 14 };

typedef struct {
  WayLayout layout;
  Heading *at; // for each node
} Headings;

// The unit vectors of a linear blend, for one batch of points. Zero beyond the grid. Returns whether any is
// zero, or has a radius above `widest`.
KERNEL_DECLARE(bool, headings_blend, const Headings *headings, const Points *points, const double *radii,
               double widest, double *const directions[3]);
