// Finds the shortest paths through a building's visibility graph.
#include "geometry/ways.h"

#include "base/heap.h"

enum { MAX_AIMS = 32, MAX_SKIPS = 4 };

// As shares of the clearance. A walker that is under way may graze a corner, since it slides round it.
static const double starting_margin = 0.95, grazing_margin = 0.3;
// A waypoint is as good as reached from this much more than the clearance. A search tries those nearby first.
static const double reaching = 0.15, nearby = 12, arriving = 0.05;

static const Outline *outline_of(const Passages *passages, int floor) {
  return &passages->building->floors.items[floor].outline;
}

static bool is_clear(const Passages *passages, int floor, Vec2 from, Vec2 to, double margin) {
  return outline_is_clear(outline_of(passages, floor), passages->barriers, from, to,
                          margin * passages->building->clearance);
}

Passages passages_survey(const Building *building, const Waypoints *waypoints, Barriers barriers) {
  Passages passages = {building, waypoints, barriers, NEW(bool, waypoints->points.count),
                       NEW(bool, waypoints->links.count)};
  const Waypoint *points = waypoints->points.items;
  for (size_t i = 0; i < waypoints->points.count; i++) {
    int owner = points[i].owner;
    passages.point_is_open[i] = (owner == NO_OWNER || (barriers.blocks && barriers.blocks[owner])) &&
                                building_room_at(building, points[i].floor, barriers, points[i].at) >=
                                    LINK_MARGIN * building->clearance;
    for (uint32_t k = waypoints->first_link[i]; k < waypoints->first_link[i + 1]; k++) {
      const WayLink *link = &waypoints->links.items[k];
      passages.link_is_open[k] =
          !link->by_obstacles ||
          is_clear(&passages, points[i].floor, points[link->from].at, points[i].at, LINK_MARGIN);
    }
  }
  return passages;
}

void passages_free(Passages *passages) {
  free(passages->point_is_open);
  free(passages->link_is_open);
}

bool target_is_reached(const Target *target, int floor, Vec2 point) {
  return floor == target->floor && outline_distance(&target->outline, point, arriving, NULL) < arriving;
}

static Vec2 nearest_in(const Target *target, Vec2 from) {
  Vec2 nearest = from;
  double least = INFINITY;
  if (outline_contains(&target->outline, from)) return from;
  for (size_t i = 0; i < target->outline.edges.count; i++) {
    Vec2 on = edge_nearest(&target->outline.edges.items[i], from), gap = vec2_sub(on, from);
    if (vec2_dot(gap, gap) >= least) continue;
    least = vec2_dot(gap, gap);
    nearest = on;
  }
  return nearest;
}

// Straight to the target's nearest point or, if that is hidden, to a corner of it.
static Leg last_leg(const Target *target, const Passages *passages, int floor, Vec2 from, double margin) {
  Leg best = {.waypoint = LEG_NONE};
  if (floor != target->floor) return best;
  Vec2 nearest = nearest_in(target, from);
  if (is_clear(passages, floor, from, nearest, margin)) return (Leg){LEG_LAST, nearest, 0};
  const Edges2 *edges = &target->outline.edges;
  for (size_t i = 0; i < edges->count; i += 1 + edges->count / MAX_AIMS) {
    Leg leg = {LEG_LAST, edges->items[i].from, 0};
    if (leg_length(leg, from) < leg_length(best, from) && is_clear(passages, floor, from, leg.aim, margin))
      best = leg;
  }
  return best;
}

static Leg leg_to(const Ways *ways, const Passages *passages, int waypoint) {
  return (Leg){waypoint, passages->waypoints->points.items[waypoint].at, ways->lengths[waypoint]};
}

Ways ways_find(const Passages *passages, const Target *target) {
  const Waypoints *waypoints = passages->waypoints;
  Ways ways = {target, NEW(Leg, waypoints->points.count), NEW(double, waypoints->points.count)};
  Heap heap = {0};
  for (size_t i = 0; i < waypoints->points.count; i++) {
    const Waypoint *point = &waypoints->points.items[i];
    ways.legs[i] = passages->point_is_open[i] && point->twin < 0
                       ? last_leg(target, passages, point->floor, point->at, LINK_MARGIN)
                       : (Leg){.waypoint = LEG_NONE};
    ways.lengths[i] = leg_length(ways.legs[i], point->at);
    if (isfinite(ways.lengths[i])) heap_push(&heap, (HeapItem){ways.lengths[i], i});
  }
  while (heap.count > 0) {
    HeapItem reached = heap_pop(&heap);
    if (reached.key > ways.lengths[reached.index]) continue;
    for (uint32_t k = waypoints->first_link[reached.index]; k < waypoints->first_link[reached.index + 1];
         k++) {
      const WayLink *link = &waypoints->links.items[k];
      double length = reached.key + link->length;
      if (length >= ways.lengths[link->from] || !passages->link_is_open[k] ||
          !passages->point_is_open[link->from])
        continue;
      ways.legs[link->from] = leg_to(&ways, passages, (int)reached.index);
      heap_push(&heap, (HeapItem){ways.lengths[link->from] = length, link->from});
    }
  }
  free(heap.items);
  return ways;
}

void ways_free(Ways *ways) {
  free(ways->legs);
  free(ways->lengths);
}

static Leg search(const Ways *ways, const Passages *passages, int floor, Vec2 from, double margin) {
  const Waypoints *waypoints = passages->waypoints;
  Leg best = last_leg(ways->target, passages, floor, from, margin);
  double shortest = leg_length(best, from);
  for (int far = 0; far < 2; far++)
    for (size_t i = 0; i < waypoints->points.count; i++) {
      const Waypoint *point = &waypoints->points.items[i];
      Vec2 way = vec2_sub(point->at, from);
      double squared = vec2_dot(way, way), spare = shortest - ways->lengths[i];
      if (!((squared > nearby * nearby) == far && spare > 0 && squared < spare * spare) ||
          point->floor != floor)
        continue;
      double length = sqrt(squared);
      if (!waypoint_suits(point, way, length) || !is_clear(passages, floor, from, point->at, margin))
        continue;
      best = leg_to(ways, passages, (int)i);
      shortest = length + best.beyond;
    }
  return best;
}

// Skips the waypoints that the walker has reached, or can see past.
static Leg advance(const Ways *ways, const Passages *passages, int floor, Vec2 from, Leg leg) {
  for (int i = 0; i < MAX_SKIPS && leg.waypoint >= 0; i++) {
    Leg next = ways->legs[leg.waypoint];
    bool reached = vec2_distance(from, leg.aim) < passages->building->clearance + reaching;
    if (passages->waypoints->points.items[leg.waypoint].twin >= 0 ||
        !is_clear(passages, floor, from, next.aim, reached ? grazing_margin : starting_margin))
      break;
    leg = next;
  }
  if (leg.waypoint != LEG_LAST) return leg;
  Vec2 nearest = nearest_in(ways->target, from);
  if (is_clear(passages, floor, from, nearest, starting_margin)) leg.aim = nearest;
  return leg;
}

// A walker that is squeezed against a corner has no way that keeps its margin.
Leg ways_begin(const Ways *ways, const Passages *passages, int floor, Vec2 from) {
  Leg leg = search(ways, passages, floor, from, starting_margin);
  if (leg.waypoint == LEG_NONE && building_room_at(passages->building, floor, passages->barriers, from) <
                                      LINK_MARGIN * passages->building->clearance)
    leg = search(ways, passages, floor, from, grazing_margin);
  return advance(ways, passages, floor, from, leg);
}

Leg ways_continue(const Ways *ways, const Passages *passages, int floor, Vec2 from, Leg leg) {
  int its_floor =
      leg.waypoint >= 0 ? passages->waypoints->points.items[leg.waypoint].floor : ways->target->floor;
  if (leg.waypoint == LEG_NONE || its_floor != floor) return ways_begin(ways, passages, floor, from);
  Leg next = advance(ways, passages, floor, from, leg);
  bool in_sight =
      next.waypoint != leg.waypoint || is_clear(passages, floor, from, next.aim, grazing_margin / 2);
  return in_sight ? next : ways_begin(ways, passages, floor, from);
}
