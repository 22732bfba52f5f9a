// Shortest ways through a region, on a grid that depends on the regions alone.
#pragma once

#include "geometry/region.h"

typedef struct Route Route;

// Ways from everywhere in `through` to `goal`. NULL if the two do not overlap. Borrows nothing.
// The grid has about 100,000 nodes in `through`; a passage narrower than their spacing may count as closed.
// Ways bend away from a wall that is within a third of the typical radius, which keeps them off the inside
// of a bend, though not off a sharp corner. Within the goal they lead on towards its middle, and end there.
Route *route_create(const Region *through, const Region *goal);
// Accepts NULL.
void route_free(Route *route);
// The unit direction to take at `point`, varying smoothly and defined right up to the wall. Zero where there
// is no way to the goal.
Vec route_direction(const Route *route, Vec point);
// The same for many points, at a few nanoseconds each.
void route_directions(const Route *route, const Points *points, double *const directions[3]);

// The point inside `through` whose shortest way from `start` is longest: the far end of a vessel. A start
// outside the region counts as the nearest point inside.
Vec route_farthest_point(const Region *through, Vec start);
