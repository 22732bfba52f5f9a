#include "geometry/waypoints.h"

#include <string.h>

// Where there is room, ways keep this much more than the clearance from a corner.
static const double comfort = 0.12;
// Points on stairs lie this far apart, and this far past the middle, where a walker changes floor.
static const double lane_width = 0.6, past_middle = 0.4;
// Cosines of the widest turn that one point serves.
static const double roomy_turn = -0.02, tight_turn = 0.86;

typedef struct {
  Waypoints *waypoints;
  const Building *building;
  Barriers all;
  int floor;
  bool has_movables;
} Survey;

static bool has_room(const Survey *survey, Barriers barriers, Flat corner, Flat at, double room) {
  const Outline *outline = &survey->building->floors.items[survey->floor].outline;
  return building_room_at(survey->building, survey->floor, barriers, at) >= room &&
         outline_contains(outline, at) &&
         outline_is_clear(outline, building_fixed(survey->building),
                          flat_add_scaled(corner, flat_sub(at, corner), 0.01), at, 0);
}

// The normal turns clockwise from `first` to `last`. A point lies where the two lines meet that keep the
// distance.
static void round_corner(const Survey *survey, const FlatEdge *edge, Flat first, Flat last, bool roomy) {
  double turn = flat_dot(first, last), clearance = survey->building->clearance;
  Flat middle = flat_unit(turn > 0 ? flat_add_scaled(first, last, 1) : flat_left(flat_sub(last, first)));
  if (turn < (roomy ? roomy_turn : tight_turn)) {
    round_corner(survey, edge, first, middle, roomy);
    round_corner(survey, edge, middle, last, roomy);
    return;
  }
  double distance = roomy ? lesser_of(clearance + comfort, BUILDING_MARGIN) : clearance;
  Flat at = flat_add_scaled(edge->from, middle, distance / flat_dot(middle, first));
  Barriers barriers = roomy ? survey->all : building_fixed(survey->building);
  bool fits = has_room(survey, barriers, edge->from, at, 0.99 * distance);
  // At the mouth of a narrow passage, the point must be in sight from all along it.
  for (int side = 0; roomy && side < 2; side++)
    fits &= has_room(survey, barriers, edge->from, flat_add_scaled(edge->from, side ? last : first, distance),
                     0.99 * distance);
  if (fits)
    LIST_PUSH(survey->waypoints->points,
              (Waypoint){at, middle, fabs(flat_cross(middle, first)), survey->floor, edge->owner, -1, 0});
  else if (roomy)
    round_corner(survey, edge, first, last, false);
}

static void add_corners(const Survey *survey) {
  const FlatEdges *edges = &survey->building->floors.items[survey->floor].outline.edges;
  for (const FlatEdge *edge = edges->items; edge < edges->items + edges->count; edge++) {
    Flat coming = flat_unit(flat_sub(edge->from, edge->before)),
         going = flat_unit(flat_sub(edge->to, edge->from));
    if (flat_cross(coming, going) < -1e-9)
      round_corner(survey, edge, flat_left(coming), flat_left(going), true);
  }
}

static void add_stairs(Waypoints *waypoints, const Building *building, const Stairs *stairs) {
  Flat low = flat_of(stairs->low), way = flat_sub(flat_of(stairs->high), low), along = flat_unit(way);
  double width = greater_of(stairs->width - 2 * building->clearance, 0), length = flat_length(way);
  int lanes = 1 + (int)(width / lane_width);
  for (int lane = 0; lane < lanes; lane++)
    for (int down = 0; down < 2; down++) {
      Flat at =
          flat_add_scaled(low, along, length / 2 + (down ? -1 : 1) * lesser_of(past_middle, length / 8));
      at = flat_add_scaled(at, flat_left(along), ((lane + 0.5) / lanes - 0.5) * width);
      int floor = stairs->lower_floor + down, twin = (int)waypoints->points.count + 1;
      LIST_PUSH(waypoints->points, (Waypoint){at, {0, 0}, 1, floor, NO_OWNER, twin, length});
      LIST_PUSH(waypoints->points, (Waypoint){at, {0, 0}, 1, stairs->lower_floor + !down, NO_OWNER, -1, 0});
    }
}

typedef struct {
  uint32_t to;
  WayLink link;
} Arrival;

typedef LIST(Arrival) Arrivals;

static void try_link(const Survey *survey, uint32_t first, uint32_t second, Arrivals *arrivals) {
  const Waypoint *a = &survey->waypoints->points.items[first], *b = &survey->waypoints->points.items[second];
  const Outline *outline = &survey->building->floors.items[a->floor].outline;
  Flat way = flat_sub(b->at, a->at);
  double length = flat_length(way), berth = LINK_BERTH * survey->building->clearance;
  if (a->floor != b->floor || !waypoint_suits(a, way, length) || !waypoint_suits(b, way, length) ||
      !outline_is_clear(outline, building_fixed(survey->building), a->at, b->at, berth))
    return;
  bool by_obstacles = survey->has_movables && !(outline_is_clear(outline, survey->all, a->at, b->at, berth) &&
                                                outline_is_clear(outline, survey->all, b->at, a->at, berth));
  if (a->twin < 0) LIST_PUSH(*arrivals, (Arrival){second, {first, (float)length, by_obstacles}});
  if (b->twin < 0) LIST_PUSH(*arrivals, (Arrival){first, {second, (float)length, by_obstacles}});
}

static void link_points(const Survey *survey) {
  Waypoints *waypoints = survey->waypoints;
  uint32_t count = (uint32_t)waypoints->points.count;
  Arrivals arrivals = {0};
  for (uint32_t a = 0; a < count; a++) {
    const Waypoint *point = &waypoints->points.items[a];
    if (point->twin >= 0)
      LIST_PUSH(arrivals, (Arrival){(uint32_t)point->twin, {a, (float)point->toll, false}});
    for (uint32_t b = 0; b < a; b++) try_link(survey, a, b, &arrivals);
  }
  // One place late at first, for the last pass to advance.
  uint32_t *first = waypoints->first_link = NEW(uint32_t, (size_t)count + 2);
  for (size_t i = 0; i < arrivals.count; i++) first[arrivals.items[i].to + 2]++;
  for (uint32_t i = 2; i < count + 2; i++) first[i] += first[i - 1];
  LIST_RESIZE(waypoints->links, arrivals.count);
  for (size_t i = 0; i < arrivals.count; i++)
    waypoints->links.items[first[arrivals.items[i].to + 1]++] = arrivals.items[i].link;
  free(arrivals.items);
}

bool waypoints_create(Waypoints *waypoints, const Building *building) {
  bool *all = memset(NEW(bool, building->obstacles.count), true, building->obstacles.count);
  Survey survey = {waypoints,
                   building,
                   {all, NO_OWNER},
                   0,
                   memchr(building->fixed, false, building->obstacles.count) != NULL};
  for (; (size_t)survey.floor < building->floors.count; survey.floor++) add_corners(&survey);
  for (size_t i = 0; i < building->stairs.count && waypoints->points.count <= MOST_WAYPOINTS; i++)
    add_stairs(waypoints, building, &building->stairs.items[i]);
  bool fits = waypoints->points.count <= MOST_WAYPOINTS;
  if (fits) link_points(&survey);
  free(all);
  return fits;
}

void waypoints_free(Waypoints *waypoints) {
  free(waypoints->points.items);
  free(waypoints->links.items);
  free(waypoints->first_link);
}
