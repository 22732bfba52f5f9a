// Cells twice as wide as a reach, so that all within reach of a point lies in two along each axis. They are
// hashed, so that empty space costs nothing.
#pragma once

#include "state/position.h"

enum { MAX_CELLS_NEAR = 8 };

typedef struct {
  int dimensions;
  uint32_t reach[3], counts[3]; // in quanta; and the cells along the whole range of a coordinate
} CellGrid;

static inline CellGrid cell_grid_create(const Box *box, double reach) {
  CellGrid grid = {.dimensions = box->dimensions, .counts = {1, 1, 1}};
  for (int axis = 0; axis < box->dimensions; axis++) {
    grid.reach[axis] = box_reach(box, axis, reach);
    grid.counts[axis] = (UINT32_C(1) << 31) / grid.reach[axis];
  }
  return grid;
}

static inline uint32_t cell_along(const CellGrid *grid, int axis, uint32_t coordinate) {
  static const uint32_t odd[3] = {1, 0x9e3779b1, 0x85ebca6b};
  return (uint32_t)((uint64_t)coordinate * grid->counts[axis] >> 32) * odd[axis];
}

static inline uint32_t cell_hash_at(const CellGrid *grid, Position position) {
  return cell_along(grid, 0, position.at[0]) + cell_along(grid, 1, position.at[1]) +
         cell_along(grid, 2, position.at[2]);
}

// The hashes of the 2^dimensions cells that hold all within reach of a point, cut down by the mask. Returns a
// bit for each that is unlike those before it.
static inline __attribute__((always_inline)) uint32_t cell_hashes_near(const CellGrid *grid, int dimensions,
                                                                       Position position, uint32_t mask,
                                                                       uint32_t hashes[MAX_CELLS_NEAR]) {
  uint32_t ends[3][2] = {0}, distinct = 0;
  for (int axis = 0; axis < dimensions && axis < 3; axis++) {
    ends[axis][0] = cell_along(grid, axis, position.at[axis] - grid->reach[axis]);
    ends[axis][1] = cell_along(grid, axis, position.at[axis] + grid->reach[axis]);
  }
#pragma GCC unroll 4
  for (int corner = 0; corner < 1 << dimensions; corner++) {
    uint32_t is_new = 1;
    hashes[corner] = (ends[0][corner & 1] + ends[1][corner >> 1 & 1] + ends[2][corner >> 2]) & mask;
    for (int i = 0; i < corner; i++) is_new &= hashes[i] != hashes[corner];
    distinct |= is_new << corner;
  }
  return distinct;
}

static inline bool positions_equal(Position a, Position b) {
  return a.at[0] == b.at[0] && a.at[1] == b.at[1] && a.at[2] == b.at[2] && a.radius == b.radius;
}

static inline bool cell_grid_reaches(const CellGrid *grid, Position a, Position b) {
  bool reaches = true;
  for (int axis = 0; axis < 3; axis++)
    reaches &= a.at[axis] - b.at[axis] + grid->reach[axis] <= 2 * (uint64_t)grid->reach[axis];
  return reaches;
}
