// Lines of sight from one point to many.
#pragma once

#include "geometry/building.h"
#include "geometry/points.h"

// Sets each result to 1 or 0, as building_in_sight() would. The points need no padding.
void sight_of_points(const Building *building, Barriers barriers, Vec from, const Points *points,
                     double *results);
