// Arrival times of a front that spreads along a grid's links, by Sethian's fast marching method.
#pragma once

#include "geometry/way_grid.h"

// One time for each node, all infinite. Release with free().
double *marching_create_times(const WayGrid *grid);
// The front starts from the nodes whose times are finite, and fills in all that it reaches. It takes `delays`
// to advance by one spacing at each node, or 1 if that is NULL.
void marching_spread(const WayGrid *grid, const float *delays, double *times);
// The unit direction from which the front came to a node. Zero if no neighbour was reached earlier.
Vec marching_upwind(const WayGrid *grid, const double *times, size_t node);
