// How patches tile the box. Cells are numbered along x, then y, then z.
#pragma once

#include "state/position.h"

#define MAX_PATCHES UINT32_C(4000000000)
#define CELL_NONE UINT32_MAX

typedef uint32_t Cell;

typedef struct {
  const Box *box;
  double size;        // of a side
  uint32_t counts[3]; // along each axis; 1 on one that is unused
  uint32_t total;
} PatchTiling;

typedef struct {
  int32_t at[3];
} CellCoordinates;

// A cell includes its lower faces. Rounding may have left a point on one a quantum short.
static inline int32_t patch_coordinate_along(const PatchTiling *tiling, int axis, uint32_t coordinate) {
  uint64_t count = tiling->counts[axis];
  if (tiling->box->periodic[axis]) return (int32_t)((uint32_t)(coordinate + 1) * count >> 32);
  uint64_t index = (coordinate + UINT64_C(1)) * count >> 31;
  return (int32_t)(index < count ? index : count - 1);
}
static inline CellCoordinates patch_coordinates_at(const PatchTiling *tiling, Position position) {
  return (CellCoordinates){{patch_coordinate_along(tiling, 0, position.at[0]),
                            patch_coordinate_along(tiling, 1, position.at[1]),
                            tiling->counts[2] > 1 ? patch_coordinate_along(tiling, 2, position.at[2]) : 0}};
}
static inline Cell patch_cell_at(const PatchTiling *tiling, Position position) {
  CellCoordinates index = patch_coordinates_at(tiling, position);
  return ((Cell)index.at[2] * tiling->counts[1] + (Cell)index.at[1]) * tiling->counts[0] + (Cell)index.at[0];
}
static inline Vec patch_centre(const PatchTiling *tiling, Cell cell) {
  Vec centre = {0};
  for (int axis = 0; axis < tiling->box->dimensions; cell /= tiling->counts[axis++])
    centre.at[axis] = tiling->box->origin.at[axis] + (cell % tiling->counts[axis] + 0.5) * tiling->size;
  return centre;
}
