// How much of each cell of a lattice lies in a region.
#pragma once

#include "geometry/region.h"
#include "lattice/cut_grid.h"

// Not collective. Sets `shares` for the rank's cells, as an array of the lattice's. If `grid` is not NULL it
// has obstacles, and they are those of its fragments.
void region_shares_find(const Lattice *lattice, const CutGrid *grid, const Region *region, float *shares);
