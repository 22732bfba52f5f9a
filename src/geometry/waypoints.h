// A graph of the points at which a shortest way through a building can turn: beside each jutting corner, and
// half way along each flight of stairs. Links join those that a walker can go straight between.
#pragma once

#include "geometry/building.h"

enum { MAX_WAYPOINTS = 20000 };

// A way keeps this share of the clearance from every corner.
#define LINK_MARGIN 0.97

typedef struct {
  Vec2 at;
  Vec2 outward;  // from its corner
  double spread; // a way that turns here points no more than this along `outward`
  int floor;
  int owner;   // the obstacle whose corner it is, or NO_OWNER
  int twin;    // on stairs, the same point on the next floor, to which it leads; or -1
  double toll; // of that link: the length that takes as long as the flight's slowness
} Waypoint;

typedef struct {
  uint32_t from;
  float length;
  bool by_obstacles; // one could close it
} WayLink;

typedef struct {
  LIST(Waypoint) points;
  LIST(WayLink) links;  // by the point that they lead to
  uint32_t *first_link; // by point, and one more
} Waypoints;

// False if there would be too many.
bool waypoints_create(Waypoints *waypoints, const Building *building);
void waypoints_free(Waypoints *waypoints);

// False if no shortest way would turn at the point after coming from so far off.
static inline bool waypoint_suits(const Waypoint *point, Vec2 way, double length) {
  const double slack = 1.5;
  return fabs(vec2_dot(way, point->outward)) <= point->spread * length + slack;
}
