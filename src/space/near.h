// Finds the entries of a grid whose centres are nearer than `reach`, which is at most the grid's.
#pragma once

#include "space/grid.h"

// Adds the rows near each of `rows` in turn, other than itself, and notes in `ends` the count of `found`
// after each. `rows` is padded with rows that exist.
KERNEL_DECLARE(void, grid_near_each, const Grid *grid, const Place *places, const Row *rows, size_t count,
               float reach, RowList *found, size_t *ends);
