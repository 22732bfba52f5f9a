// The part of a window that is near walls. Interpolation between cells would reach through a wall there, so a
// point is first located in a fragment, and reads that fragment's value and slope.
#pragma once

#include "lattice/cut_grid.h"
#include "lattice/tile_cache.h"

// A fragment as agents read it.
typedef struct {
  uint64_t id;
  bool is_cut, is_leaf; // whether its cell is cut, and whether that is also divided
  Vec centre, inside;
  double value, least, most; // the others bound what is read there
  Vec gradient;
} FragmentReading;

// What a neighbour's difference from a fragment adds to the gradient.
typedef struct {
  uint32_t index;
  int axis;
  double weight;
} SlopeTerm;

typedef struct {
  uint64_t id;
  uint32_t index, first_term, term_count;
} SlopeStencil;

typedef struct {
  uint32_t first, count;
} ReadingRange;

typedef struct {
  const CutGrid *grid;
  unsigned held_faces; // a bit for each of the space's, at 2 * axis + side
  // The rank's own fragments within a cell of one that is cut, by id.
  LIST(SlopeStencil) stencils;
  LIST(SlopeTerm) terms;
  // Copies from any rank, for the tiles of the window.
  LIST(FragmentReading) readings;
  LIST(ReadingRange) ranges; // by slot
  // Cells that have had to be cut again to locate a point.
  LIST(CutCell) cells;
  Map cell_of;
  size_t cell_bytes;
} WallWindow;

// Borrows the grid. Beside a face that is held, the slope is continued beyond the neighbours' values.
WallWindow *wall_window_create(const CutGrid *grid, unsigned held_faces);
// Accepts NULL.
void wall_window_free(WallWindow *window);
// Collective, before the same call for the cache. Copies the readings of its tiles that are not up to date.
void wall_window_fetch(WallWindow *window, const TileCache *cache, const double *values, Comm *comm);
// The fragment that holds a point, which is in this cell of the tile in this slot. One in a wall gets the
// nearest, if that is within about a cell. NULL if there is none, or if the point is far from any wall.
const FragmentReading *wall_window_find(WallWindow *window, uint32_t slot, uint64_t tile, uint32_t offset,
                                        Vec point);
double fragment_reading_at(const FragmentReading *reading, Vec point);
