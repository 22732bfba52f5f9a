// A batch of agents' moves, in the form in which they are screened against walls.
#pragma once

#include "base/kernel.h"
#include "geometry/points.h"
#include "state/position.h"

typedef struct {
  double ends[3][POINTS_BATCH];
  // With this much room at its end, a move has met no wall and passed no gap. It is the hypotenuse of the
  // move's length and the radius.
  double reaches[POINTS_BATCH];
} Moves;

// How far a point is within the side that a wall keeps: 1 for inside, -1 for outside, or 0 for either.
static inline double moves_room(double distance, double side) {
  return side == 0 ? fabs(distance) : -side * distance;
}

KERNEL_DECLARE(void, moves_measure, const Box *box, const Position *before, const Position *after,
               size_t count, double least_reach, Moves *restrict moves);
// A bit for each move whose end, at this signed distance from a wall, has no more room than its reach.
KERNEL_DECLARE(uint64_t, moves_within_reach, const Moves *moves, const double *distances, double side,
               size_t count);
