// Agents sorted into pencils: lines of cells along x, as wide as the reach of a search. Whatever is near a
// point then lies in nine runs of consecutive entries. Empty slices of the box get no cells, so memory
// follows the agents and not the box.
#pragma once

#include "neighbours/pairs.h"

// Cells are this much shorter than they are wide, so that a run holds few agents that are out of reach.
enum { GRID_SPLIT = 4 };

// Equal bins from a little before the agents to a little after, of which the occupied ones are numbered as
// slots. Whatever lies outside counts as in the last.
typedef struct {
  uint32_t origin, last;  // the first coordinate, and the last less that
  uint32_t bins, slots;   // the bins are those that the whole range of a word would hold
  uint32_t end;           // of the occupied bins
  bool periodic;          // the agents reach all round the box
  LIST(uint32_t) slot_of; // an empty bin has the slot of the next occupied one
} GridAxis;

typedef struct {
  uint32_t first_cell;
  int32_t low, cells, shift; // its cells start at slot `low`, and hold 2^shift slots each
} Pencil;

// All zeros is an empty grid.
typedef struct {
  const Box *box;
  GridAxis axis[3];
  LIST(Pencil) pencils;    // by z and then y
  LIST(uint32_t) sequence; // of the pencils' cells in memory
  LIST(Row) cell_start;
  Row count;
  double reach;
  // The entries, in cell order.
  LIST(uint32_t) at[3], group;
  LIST(float) radius;
  RowList row;
  LIST(uint32_t) cell_of; // scratch
} Grid;

void grid_build(Grid *grid, const Box *box, Spheres input, double reach);
// The rows in the order that a grid would have them, without the rest of it. Release that with free().
Row *grid_order(const Box *box, Spheres input, double reach);
void grid_free(Grid *grid);
// Adds the rows whose surfaces are within `gap` of the sphere's, which may be far wider than the grid's
// reach. None has a radius over `largest`.
void grid_touching_large(const Grid *grid, Position sphere, float gap, float largest, RowList *found);

// Adds the pairs of each seeker with the entries, of which none has a radius over `largest`, whose surfaces
// are within the skin. False if that makes too many. The seekers have a padded list of rows.
KERNEL_DECLARE(bool, grid_pairs_with, const Grid *grid, float largest, Spheres seekers, PairSearch search,
               Pairs *pairs);

static inline uint32_t grid_bin(const GridAxis *axis, uint32_t coordinate) {
  uint32_t offset = coordinate - axis->origin;
  return (uint32_t)((uint64_t)(offset < axis->last ? offset : axis->last) * axis->bins >> 32);
}
static inline int32_t grid_slot(const GridAxis *axis, uint32_t coordinate) {
  return (int32_t)axis->slot_of.items[grid_bin(axis, coordinate)];
}
// The cell of a slot along x, or one `further`, but not beyond the ends of the pencil.
static inline Row pencil_cell(Pencil pencil, int32_t slot, int32_t further) {
  int32_t cell = ((slot - pencil.low) >> pencil.shift) + further;
  return pencil.first_cell + (Row)(cell < 0 ? 0 : cell < pencil.cells ? cell : pencil.cells);
}
