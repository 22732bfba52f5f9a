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
  // The entries, in cell order.
  LIST(uint32_t) at[3], group;
  LIST(float) radius;
  RowList row;
  LIST(uint32_t) cell_of; // scratch
} Grid;

typedef struct {
  const Position *positions;
  const Row *rows;        // NULL means `count` rows from `first`
  const uint32_t *groups; // by row, or NULL. No pairs are made within a group other than 0.
  Row count, first;
} GridInput;

void grid_build(Grid *grid, const Box *box, GridInput input, double reach);
void grid_free(Grid *grid);

typedef struct {
  float skin;
  Row owned; // a pair needs one row below this
  bool has_ghosts;
  size_t most;
} PairSearch;

// Adds the rows whose surfaces are within the skin, each pair once. False if that makes too many.
KERNEL_DECLARE(bool, grid_pairs, const Grid *grid, PairSearch search, Pairs *pairs);

// The same for the pairs of these entries of one grid with any of another, whose largest radius is given.
// Both grids have groups, and the list of entries has room for MAX_LANES more.
KERNEL_DECLARE(bool, grid_pairs_across, const Grid *seekers, const RowList *entries, const Grid *grid,
               float largest, PairSearch search, Pairs *pairs);

static inline uint32_t grid_bin(const GridAxis *axis, uint32_t coordinate) {
  uint32_t offset = coordinate - axis->origin;
  return (uint32_t)((uint64_t)(offset < axis->last ? offset : axis->last) * axis->bins >> 32);
}
static inline int32_t grid_slot(const GridAxis *axis, uint32_t coordinate) {
  return (int32_t)axis->slot_of.items[grid_bin(axis, coordinate)];
}
