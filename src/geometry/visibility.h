// The waypoints that a shortest way from a point may go to first. The work goes by what is in sight, and not
// by the size of the plan.
#pragma once

#include "geometry/passages.h"

typedef struct Visibility {
  const Passages *passages;
  int floor;
  Vec2 from;
  double margin;           // that a way keeps from corners
  const Waypoint *turning; // the waypoint at `from`, or NULL
  // Only ways to the goal that are shorter than the limit matter. A visit may lower it, or it may be
  // infinite.
  Bounds goal;
  double limit;
  void (*visit)(struct Visibility *view, uint32_t waypoint, double distance);
  void *context;
  CellRange searched; // is set to hold every cell whose edges or waypoints had a bearing
} Visibility;

// Visits each open waypoint that is in sight and at which a way could turn, and some that are hidden. It may
// leave out one that is far off and almost straight behind a nearer one, since the way by that one is at most
// 0.2% longer.
void visibility_sweep(Visibility *view);
