// Lines of sight from one point to many.
#pragma once

#include "geometry/building.h"
#include "geometry/points.h"

enum { MAX_SIGHT_EDGES = 64 };

// Keeps the edges of some cells from one viewer to the next, who is often close by.
typedef struct {
  const Building *building;
  Barriers barriers;
  int floor; // or -1 if it keeps none
  CellRange cells;
  size_t count;
  double from[2][MAX_SIGHT_EDGES + MAX_LANES], to[2][MAX_SIGHT_EDGES + MAX_LANES];
} Sight;

static inline void sight_start(Sight *sight, const Building *building, Barriers barriers) {
  sight->building = building;
  sight->barriers = barriers;
  sight->floor = -1;
}

KERNEL_DECLARE(void, sight_hide_points, Sight *sight, Vec from, const Points *points, double *results);

// Sets a result to 0 if building_in_sight() would be false or the point is not finite, and leaves the others.
// The padding of the points is read, and the results need none.
static inline void sight_hide_points(Sight *sight, Vec from, const Points *points, double *results) {
  KERNEL_CALL(sight_hide_points, sight, from, points, results);
}
