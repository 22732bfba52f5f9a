// Keeps neighbours near each other in memory, and sleeping members out of the way of free agents.
#pragma once

#include "neighbours/grid.h"
#include "world/agents.h"

// Sorts the owned rows from `first` on: members of pinned bodies, then of moving ones, a body at a time, and
// then free agents; each kind by its place in a grid of this width. Returns how many are of the first kind.
// The grid is scratch, and there must be no ghosts.
Row row_order_sort(Agents *agents, Row first, Grid *grid, double width);
