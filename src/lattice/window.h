// The part of a dense lattice that a rank's agents can sample. Agents are shared out by work and cells by
// volume, so its tiles may be any rank's.
#pragma once

#include "geometry/points.h"
#include "lattice/lattice.h"
#include "lattice/tile_cache.h"

typedef struct {
  const Lattice *lattice;
  bool has_walls;  // whose cells hold NaN
  TileCache cache; // each tile has a layer of cells around it
} Window;

Window window_create(const Lattice *lattice, bool has_walls);
void window_free(Window *window);
// Says that the lattice's values have changed. With `drops_tiles`, the window then covers nothing.
void window_outdate(Window *window, bool drops_tiles);
// Adds the tiles within `margin` of the positions. That must be under half a tile.
void window_cover(Window *window, const Position *positions, size_t count, double margin);
// Collective. Copies the tiles that are new or outdated from `values`, an array of the lattice whose ghosts
// are filled.
void window_fetch(Window *window, const double *values, Comm *comm);
// The value and then the gradient, where `out` is not NULL. Both are 0 outside the window.
void window_sample(const Window *window, const Points *points, double *const out[4]);

typedef struct {
  uint32_t slot, offset;
} WindowCell;

// The cell that holds an agent or, if its centre is in a wall, the nearest beside it that is not. False if
// there is none. The cell's tile is given a slot if it has none.
bool window_find_cell(Window *window, Vec point, WindowCell *cell);
