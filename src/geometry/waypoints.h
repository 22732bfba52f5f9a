// The points at which a shortest way through a building can turn: beside each jutting corner, and half way
// along each flight of stairs.
#pragma once

#include "geometry/building.h"

enum { MAX_WAYPOINTS = 2000000 };

// A way keeps this share of the clearance from every corner.
#define LINK_MARGIN 0.97

typedef struct {
  Vec2 at;
  Vec2 outward;  // from its corner
  double spread; // a way that turns here points no more than this along `outward`
  int floor;
  int owner;   // the obstacle whose corner it is, or NO_OWNER
  int twin;    // on stairs, the same point on the next floor, which is the next in the list; or -1
  double toll; // of that link: the length that takes as long as the flight's slowness
} Waypoint;

typedef struct {
  LIST(Waypoint) points;
  // By floor, and then by cell of the floor's outline.
  size_t *first_cell;
  uint32_t *first, *listed;
} Waypoints;

typedef struct {
  const uint32_t *next, *end;
} WaypointRun;

// False if there would be too many.
bool waypoints_create(Waypoints *waypoints, const Building *building);
void waypoints_free(Waypoints *waypoints);

static inline WaypointRun waypoints_in_cell(const Waypoints *waypoints, int floor, size_t cell) {
  const uint32_t *first = waypoints->first + waypoints->first_cell[floor] + cell;
  return (WaypointRun){waypoints->listed + first[0], waypoints->listed + first[1]};
}
