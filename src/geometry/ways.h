// The shortest ways from everywhere in a building to one target. All who walk there share them.
#pragma once

#include "geometry/waypoints.h"

// A patch of floor, all of which has room for a walker's centre.
typedef struct {
  Outline outline;
  int floor;
  Vec2 inner; // a point in it, for messages
} Target;

// The layout that ways are found in: the waypoints, less what the obstacles close.
typedef struct {
  const Building *building;
  const Waypoints *waypoints;
  Barriers barriers;
  bool *point_is_open, *link_is_open;
} Passages;

enum { LEG_NONE = -2, LEG_LAST = -1 };

// A straight stretch of a way.
typedef struct {
  int waypoint; // at its end; or LEG_LAST if that is in the target, or LEG_NONE if there is no way
  Vec2 aim;
  double beyond; // the length from there on
} Leg;

typedef struct {
  const Target *target;
  Leg *legs;       // by waypoint: the one that starts there
  double *lengths; // likewise, of the whole way; infinite if there is none
} Ways;

// Borrows all three.
Passages passages_survey(const Building *building, const Waypoints *waypoints, Barriers barriers);
void passages_free(Passages *passages);

Ways ways_find(const Passages *passages, const Target *target);
void ways_free(Ways *ways);

// The best first leg from a point. This searches all the waypoints.
Leg ways_begin(const Ways *ways, const Passages *passages, int floor, Vec2 from);
// The leg to take for a walker that was on `leg`, which may have come to an end or gone out of sight.
Leg ways_continue(const Ways *ways, const Passages *passages, int floor, Vec2 from, Leg leg);

static inline double leg_length(Leg leg, Vec2 from) {
  return leg.waypoint == LEG_NONE ? INFINITY : vec2_distance(from, leg.aim) + leg.beyond;
}
bool target_is_reached(const Target *target, int floor, Vec2 point);
