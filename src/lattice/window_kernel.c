// The vector loops that find where points lie in the tiles of a lattice, and interpolate there.
#include "base/simd_doubles.h"
#include "lattice/sampler.h"
#include "lattice/window.h"

SIMD Doubles at_most(Doubles values, double limit) {
  return doubles_choose((Longs)(values < limit), values, doubles_of(limit));
}

// Of numbers that are not negative, and fit in a word.
SIMD Doubles whole_part(Doubles values) {
  return doubles_from_ints(VECTOR_CONVERT(values, HalfInts));
}

void KERNEL(window_locate)(const Lattice *shared, const Points *points, TilePoints *located) {
  const Lattice lattice = *shared; // which the stores cannot seem to change
  const Vec origin = lattice.box->origin;
  const double *const coordinates[] = {points->at[0], points->at[1], points->at[2]};
  int dimensions = lattice.box->dimensions;
  for (size_t i = 0, count = points->count; i < count; i += DOUBLES) {
    Doubles tiles = {0}, corners = {0};
    HalfInts cells = {0};
#pragma GCC unroll 3
    for (int axis = 2; axis >= 0; axis--) {
      Doubles at = {0}, low = {0};
      if (axis < dimensions) {
        at = (doubles_load(coordinates[axis] + i) - origin.at[axis]) / lattice.spacing.at[axis];
        at = at_most((Doubles)((Longs)(at > 0) & (Longs)at), lattice.cells[axis]);
        HalfInts cell = VECTOR_CONVERT(at_most(at, lattice.cells[axis] - 1), HalfInts);
        Doubles tile = doubles_from_ints(cell >> (int)TILE_SHIFT);
        at = at - tile * (double)TILE_WIDTH + 0.5;
        low = whole_part(at);
        tiles = tiles * (double)lattice.tiling.tiles[axis] + tile;
        corners = corners * (double)COPY_SIDE + low;
        cells = cells << (int)TILE_SHIFT | (cell & (TILE_WIDTH - 1));
      }
      doubles_store(located->at[axis] + i, at);
      doubles_store(located->fraction[axis] + i, at - low);
    }
    HalfInts whole_corners = VECTOR_CONVERT(corners, HalfInts);
    doubles_store(located->tile + i, tiles + (double)lattice.tiling.first_id);
    memcpy(located->cell + i, &cells, sizeof cells);
    memcpy(located->corner + i, &whole_corners, sizeof whole_corners);
  }
}

void KERNEL(window_interpolate)(const TilePoints *restrict located, CornerPairs corners, size_t count,
                                double *restrict values) {
  for (size_t i = 0; i < count; i++) {
    double around[CORNERS];
    for (unsigned corner = 0; corner < CORNERS; corner++) around[corner] = corners[corner / 2][i][corner % 2];
    values[i] = sampler_interpolate(
        around, vec(located->fraction[0][i], located->fraction[1][i], located->fraction[2][i]));
  }
}
