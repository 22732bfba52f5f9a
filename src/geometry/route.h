// Shortest ways through a region, on a grid that depends on the regions alone.
#pragma once

#include "geometry/region.h"

typedef struct Route Route;

// Ways from everywhere in `through` to `goal`. NULL if the two do not overlap. Borrows nothing.
Route *route_create(const Region *through, const Region *goal);
void route_free(Route *route);
// The unit direction to take at `point`, varying smoothly and defined right up to the wall. Zero where there
// is no way to the goal. Cheap enough to ask for every agent in every step.
Vec route_direction(const Route *route, Vec point);

// The point inside `through` whose shortest way from `start` is longest: the far end of a vessel. A start
// outside the region counts as the nearest point inside.
Vec route_farthest_point(const Region *through, Vec start);
