// The shortest ways from everywhere in a building to one target. All who walk there share them.
#pragma once

#include "base/heap.h"
#include "geometry/passages.h"

// A patch of floor, all of which has room for a walker's centre.
typedef struct {
  Outline outline;
  int floor;
  Vec2 inner;       // a point in it, for messages
  double tolerance; // it is reached from nearer than this
} Target;

enum { LEG_NONE = -2, LEG_LAST = -1 };

// A straight stretch of a way.
typedef struct {
  int waypoint; // at its end; or LEG_LAST if that is in the target, or LEG_NONE if there is no way
  Vec2 aim;
  double beyond; // the length from there on
} Leg;

// The best way that is known from a waypoint.
typedef struct {
  double length; // infinite if there is none
  int next;      // the waypoint that it leads to, or LEG_LAST
  uint32_t aim;  // for a last leg, an index into the aims
} WayLabel;

// Dijkstra's search from the target, which goes only as far as the questions so far have needed. No answer
// depends on those that came before.
typedef struct {
  Passages *passages;
  const Target *target;
  WayLabel **pages; // of labels, by waypoint; NULL where the search has not been
  LIST(Vec2) aims;
  Heap heap;
  // The waypoints of these cells have tried going straight to the target. That is all within the distance.
  CellRange seeded_cells;
  double seeded;
} Ways;

// Borrows both. The ways are void once the passages change.
Ways ways_create(Passages *passages, const Target *target);
void ways_free(Ways *ways);

// The best first leg from a point, if there is one. It may give none if the way is no shorter than `limit`.
Leg ways_begin(Ways *ways, int floor, Vec2 from, double limit);
// Whether the way beyond the leg is still as long as the leg says.
bool ways_agree(Ways *ways, Leg leg);
// The leg to take for a walker that was on `leg`, which agrees but may have come to an end or gone out of
// sight.
Leg ways_continue(Ways *ways, int floor, Vec2 from, Leg leg);
// A quick stand-in for that, where no obstacle changes: true if the aim is some way off, and the first few
// metres towards it are clear.
bool passages_lead_on(const Passages *passages, int floor, Vec2 from, Vec2 aim);

static inline double leg_length(Leg leg, Vec2 from) {
  return leg.waypoint == LEG_NONE ? INFINITY : vec2_distance(from, leg.aim) + leg.beyond;
}
bool target_is_reached(const Target *target, int floor, Vec2 point);
