// The part of a dense lattice that a rank's agents can sample. Agents are shared out by work and cells by
// volume, so its tiles may be any rank's.
#pragma once

#include "geometry/points.h"
#include "lattice/lattice.h"
#include "lattice/tile_cache.h"
#include "lattice/wall_window.h"

enum { COPY_SIDE = TILE_WIDTH + 2, COPY_LAYER = COPY_SIDE * COPY_SIDE };

typedef struct {
  const Lattice *lattice;
  WallWindow
      *walls;      // or NULL. It belongs to the window, whose copies then have NaN in the cells that are cut
  TileCache cache; // each tile has a layer of cells around it
} Window;

Window window_create(const Lattice *lattice);
void window_free(Window *window);
// Says that the lattice's values have changed. With `drops_tiles`, the window then covers nothing.
void window_outdate(Window *window, bool drops_tiles);
// Adds the tiles within `margin` of the positions. That must be under half a tile.
void window_cover(Window *window, const Position *positions, size_t count, double margin);
// Collective. Copies the tiles that are new or outdated from `values`, an array of the lattice, or of
// the walls' grid, whose ghosts are filled.
void window_fetch(Window *window, const double *values, Comm *comm);
// The value and then the gradient, where `out` is not NULL. Both are 0 outside the window.
void window_sample(const Window *window, const Points *points, double *const out[4]);

typedef struct {
  uint32_t slot;
  uint16_t offset, fragment; // in the tile, and in the cell
} WindowCell;

// The slot of no cell.
#define WINDOW_NO_SLOT UINT32_MAX

// For each of up to POINTS_BATCH points, the cell and the fragment that hold it, as wall_window_find() has
// it. A cell's tile is given a slot if it has none.
void window_find_cells(Window *window, const Points *points, WindowCell *cells);

// Where a batch of points lie in the copies of their tiles, in which the centres of cells have whole
// coordinates.
typedef struct {
  _Alignas(64) double tile[POINTS_BATCH]; // its id
  int32_t cell[POINTS_BATCH];             // that holds the point, in the tile itself
  int32_t corner[POINTS_BATCH];           // the first of the cells around the point, in the copy
  double at[3][POINTS_BATCH], fraction[3][POINTS_BATCH]; // the second is from that corner
} TilePoints;

// For window.c.
KERNEL_DECLARE(void, window_locate, const Lattice *lattice, const Points *points, TilePoints *located);
// The cells around each point, in four lines of two along x.
typedef double CornerPairs[4][POINTS_BATCH][2];
KERNEL_DECLARE(void, window_interpolate, const TilePoints *located, CornerPairs corners, size_t count,
               double *values);
