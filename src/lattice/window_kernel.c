// The vector loops that find where points lie in the tiles of a lattice, and interpolate there.
#include "lattice/sampler.h"
#include "lattice/window.h"

static void locate_on_axis(const Lattice *lattice, int axis, const double *restrict coordinates, size_t count,
                           TilePoints *restrict located) {
  const int32_t strides[] = {1, COPY_SIDE, COPY_LAYER}, stride = strides[axis],
                last = (int32_t)lattice->cells[axis] - 1;
  double origin = lattice->box->origin.at[axis], spacing = lattice->spacing.at[axis], end = last + 1,
         tile_stride = 1;
  for (int before = 0; before < axis; before++) tile_stride *= lattice->tiling.tiles[before];
  for (size_t i = 0; i < count; i++) {
    double at = (coordinates[i] - origin) / spacing;
    at = at > 0 ? at : 0;
    at = at < end ? at : end;
    int32_t cell = (int32_t)at < last ? (int32_t)at : last, tile = cell >> TILE_SHIFT;
    at = at - tile * TILE_WIDTH + 0.5;
    int32_t low = (int32_t)at;
    located->tile[i] += tile * tile_stride;
    located->cell[i] += (cell & (TILE_WIDTH - 1)) << TILE_SHIFT * axis;
    located->corner[i] += low * stride;
    located->at[axis][i] = at;
    located->fraction[axis][i] = at - low;
  }
}

void KERNEL(window_locate)(const Lattice *lattice, const Points *points, TilePoints *located) {
  size_t count = points_padded(points->count);
  for (size_t i = 0; i < count; i++) {
    located->tile[i] = (double)lattice->tiling.first_id;
    located->cell[i] = located->corner[i] = 0;
    located->at[2][i] = located->fraction[2][i] = 0;
  }
  for (int axis = 0; axis < 3 && axis < lattice->box->dimensions; axis++)
    locate_on_axis(lattice, axis, points->at[axis], count, located);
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
