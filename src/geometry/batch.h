// A region's queries for any number of points at once. Estimates settle those that are far from the surface
// in a nanosecond or two, and the rest are asked about one by one.
#pragma once

#include "geometry/region.h"

// region_contains, as 1 or 0. A point that is not finite is outside.
void batch_contains(const Region *region, const Points *points, double *truths);
// region_distance, for limits whose signs are ignored. Not a number for a point that is not finite.
void batch_distances(const Region *region, const Points *points, const double *limits, double *distances);
