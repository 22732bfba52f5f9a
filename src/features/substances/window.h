// A rank's copies of the tiles of a substance that its agents are in. Agents are dealt out by work and cells
// by volume, so the tiles may be any rank's.
#pragma once

#include "features/substances/lattice.h"
#include "geometry/points.h"
#include "world/world.h"

// Start with the lattice, and zeros.
typedef struct {
  const Lattice *lattice;
  Map slot_of; // by a tile's id
  LIST(uint64_t) tiles;
  LIST(double) copies; // by slot: a tile with a layer of cells around it
  size_t filled;       // the slots whose copies are up to date
  uint64_t rebuilds;   // of the world, when the tiles were chosen
} Window;

void window_free(Window *window);
// Collective. Covers the agents and ghosts until they next move. `values` has been surrounded; `changed`
// says that it is not what it was at the last call.
void window_refresh(Window *window, World *world, const double *values, bool changed);
// The value and then the gradient, where `out` is not NULL. Both are 0 outside the window.
void window_sample(const Window *window, const Points *points, double *const out[4]);

typedef struct {
  uint32_t slot, offset;
} Cell;

// The cell that holds an agent or, if its centre is in a wall, the nearest beside it that is not. False if
// there is none. The cell's tile is given a slot if it has none.
bool window_find_cell(Window *window, Vec point, Cell *cell);
