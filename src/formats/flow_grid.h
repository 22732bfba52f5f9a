// A regular grid of velocities, as a file describes it. They are stored with x running fastest.
#pragma once

#include "base/vector.h"

#include <stdint.h>

enum { MAX_GRID_POINTS = 1 << 20 }; // along an axis

typedef struct {
  uint64_t points[3];
  Vec origin, spacing; // NaN if the file does not say
  bool of_cells;       // a velocity belongs to the middle of a cell, and not to a point
  uint64_t components;
} FlowGrid;

// A box of the places that have a velocity, by index.
typedef struct {
  uint64_t first[3], count[3];
} GridPatch;

// How many velocities there are along an axis.
static inline uint64_t flow_grid_count(const FlowGrid *grid, int axis) {
  return grid->points[axis] - (grid->of_cells && grid->points[axis] > 1);
}
static inline uint64_t flow_grid_total(const FlowGrid *grid) {
  return flow_grid_count(grid, 0) * flow_grid_count(grid, 1) * flow_grid_count(grid, 2);
}
// Whether their arrays are laid out alike, wherever they lie.
static inline bool flow_grids_match(const FlowGrid *a, const FlowGrid *b) {
  return a->points[0] == b->points[0] && a->points[1] == b->points[1] && a->points[2] == b->points[2] &&
         a->of_cells == b->of_cells && a->components == b->components;
}

static inline uint64_t grid_patch_total(GridPatch patch) {
  return patch.count[0] * patch.count[1] * patch.count[2];
}
