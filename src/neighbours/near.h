// Finds the entries of a grid whose centres are nearer than `reach`, which is at most the grid's.
#pragma once

#include "neighbours/grid.h"

enum { MAX_FOUND_AT_ONCE = 1 << 26 };

// Adds the rows near each of `rows` in turn, other than itself, and notes in `ends` the count of `found`
// after each. `rows` is padded with rows that exist. It adds no more once that count is past
// MAX_FOUND_AT_ONCE.
KERNEL_DECLARE(void, grid_near_each, const Grid *grid, const Position *positions, const Row *rows,
               size_t count, float reach, RowList *found, size_t *ends);
// The same for the entries whose surfaces are within `gap` of the seeker's. None has a radius over `largest`.
KERNEL_DECLARE(void, grid_touching_each, const Grid *grid, const Position *positions, const Row *rows,
               size_t count, float gap, float largest, RowList *found, size_t *ends);
