// Answers questions about floors, stairs and obstacles.
#include "geometry/building.h"

enum { MAX_STRIDES = 4096, MAX_PUSHES = 4 };

// The thickness of the walls around a flight, and how far it runs on into the floor at its end.
static const double casing = 0.1, landing = 0.05;
// No one starts or ends in a pocket that is cut off, and smaller than this in square metres.
static const double least_pocket = 1;
// A disc is squeezed to no less than this share of its radius.
static const double tightest_squeeze = 0.9, least_radius = 0.01;

static Polygons *casing_of(Vec2 end, Vec2 far_end, double width) {
  return polygons_strip(end, vec2_add_scaled(far_end, vec2_unit(vec2_sub(far_end, end)), casing),
                        width / 2 + casing);
}

static bool join_flight(Floor *floor, Vec2 end, Vec2 far_end, double width) {
  Vec2 along = vec2_unit(vec2_sub(far_end, end)), start = vec2_add_scaled(end, along, -landing);
  Polygons *met = polygons_intersection(polygons_strip(start, end, width / 2), polygons_copy(floor->plan));
  bool meets = polygons_area(met) > 0;
  polygons_free(met);
  floor->plan = polygons_union(polygons_difference(floor->plan, casing_of(end, far_end, width)),
                               polygons_strip(start, far_end, width / 2));
  return meets;
}

bool building_add_stairs(Building *building, Stairs stairs, Vec *stray) {
  Floor *lower = &building->floors.items[stairs.lower_floor];
  for (Floor *floor = lower; floor <= lower + 1; floor++)
    LIST_PUSH(floor->flights, (uint32_t)building->stairs.count);
  LIST_PUSH(building->stairs, stairs);
  *stray = stairs.low;
  if (!join_flight(lower, vec2_of(stairs.low), vec2_of(stairs.high), stairs.width)) return false;
  *stray = stairs.high;
  return join_flight(lower + 1, vec2_of(stairs.high), vec2_of(stairs.low), stairs.width);
}

static Outline outline_with_obstacles(const Building *building, int floor, const Polygons *plan) {
  Edges2 edges = {0};
  polygons_add_edges(plan, NO_OWNER, &edges);
  for (int i = 0; (size_t)i < building->obstacles.count; i++)
    if (building->obstacles.items[i].floor == floor)
      polygons_add_edges(building->obstacles.items[i].shape, i, &edges);
  return outline_create(edges, BUILDING_MARGIN);
}

Outline building_outline_of_own_halves(const Building *building, int floor, double overlap) {
  const Floor *on = &building->floors.items[floor];
  Polygons *plan = polygons_copy(on->plan);
  for (size_t i = 0; i < on->flights.count; i++) {
    const Stairs *stairs = &building->stairs.items[on->flights.items[i]];
    Vec2 end = vec2_of(stairs->lower_floor == floor ? stairs->low : stairs->high),
         way = vec2_sub(vec2_of(stairs->lower_floor == floor ? stairs->high : stairs->low), end);
    double length = vec2_length(way);
    if (2 * overlap < length)
      plan = polygons_difference(plan, polygons_strip(vec2_add_scaled(end, way, 0.5 + overlap / length),
                                                      vec2_add_scaled(end, way, 1 + casing / 2 / length),
                                                      (stairs->width + casing) / 2));
  }
  Outline outline = outline_with_obstacles(building, floor, plan);
  polygons_free(plan);
  return outline;
}

void building_draw(Building *building) {
  for (int index = 0; (size_t)index < building->floors.count; index++) {
    Floor *floor = &building->floors.items[index];
    floor->outline = outline_with_obstacles(building, index, floor->plan);
  }
  Bounds *reach = building->obstacle_reach = NEW(Bounds, building->obstacles.count);
  for (size_t i = 0; i < building->obstacles.count; i++) {
    const Polygons *shape = building->obstacles.items[i].shape;
    reach[i] = polygons_count(shape) > 0
                   ? bounds_widen(polygons_bounds(shape, 0), vec(BUILDING_MARGIN, BUILDING_MARGIN, 0))
                   : bounds_empty();
  }
  building->obstacle_grid = bounds_grid_create(reach, building->obstacles.count);
}

static Polygons *without_pockets(Polygons *room) {
  return polygons_area(room) > 4 * least_pocket ? polygons_without_parts_under(room, least_pocket) : room;
}

Polygons *building_walkable(const Building *building, int floor) {
  PolygonList fixed = {0};
  for (size_t i = 0; i < building->obstacles.count; i++)
    if (building->fixed[i] && building->obstacles.items[i].floor == floor)
      LIST_PUSH(fixed, polygons_copy(building->obstacles.items[i].shape));
  Polygons *plan = polygons_copy(building->floors.items[floor].plan);
  return fixed.count > 0 ? polygons_difference(plan, polygons_union_of(fixed)) : plan;
}

const Floor *building_find_room(Building *building) {
  for (int index = 0; (size_t)index < building->floors.count; index++) {
    Floor *floor = &building->floors.items[index];
    floor->room = without_pockets(polygons_grown(building_walkable(building, index), -building->clearance));
    PolygonList flights = {0};
    for (size_t i = 0; i < floor->flights.count; i++) {
      const Stairs *stairs = &building->stairs.items[floor->flights.items[i]];
      LIST_PUSH(flights, polygons_strip(vec2_of(stairs->low), vec2_of(stairs->high), stairs->width / 2));
    }
    if (flights.count > 0) floor->room = polygons_difference(floor->room, polygons_union_of(flights));
    if (polygons_count(floor->room) == 0) return floor;
    floor->room_outline = polygons_outline(floor->room);
  }
  return NULL;
}

void building_free(Building *building) {
  for (size_t i = 0; i < building->floors.count; i++) {
    Floor *floor = &building->floors.items[i];
    polygons_free(floor->plan);
    polygons_free(floor->room);
    outline_free(&floor->outline);
    outline_free(&floor->room_outline);
    free(floor->flights.items);
  }
  for (size_t i = 0; i < building->obstacles.count; i++) polygons_free(building->obstacles.items[i].shape);
  free(building->obstacle_reach);
  bounds_grid_free(&building->obstacle_grid);
  free(building->fixed);
  free(building->floors.items);
  free(building->stairs.items);
  free(building->obstacles.items);
}

static double share_climbed(const Stairs *stairs, Vec2 point) {
  Vec2 along = vec2_of(vec_sub(stairs->high, stairs->low));
  return vec2_dot(vec2_sub(point, vec2_of(stairs->low)), along) / vec2_dot(along, along);
}

const Stairs *building_stairs_at(const Building *building, int floor, Vec2 point) {
  const Floor *on = &building->floors.items[floor];
  for (size_t i = 0; i < on->flights.count; i++) {
    const Stairs *stairs = &building->stairs.items[on->flights.items[i]];
    double share = share_climbed(stairs, point);
    if (share <= 0 || share >= 1) continue;
    Vec2 along = vec2_unit(vec2_of(vec_sub(stairs->high, stairs->low)));
    if (fabs(vec2_cross(along, vec2_sub(point, vec2_of(stairs->low)))) <= stairs->width / 2) return stairs;
  }
  return NULL;
}

Vec building_ground(const Building *building, int floor, Vec2 point) {
  const Stairs *stairs = building_stairs_at(building, floor, point);
  return vec(point.x, point.y,
             stairs ? stairs->low.z + share_climbed(stairs, point) * (stairs->high.z - stairs->low.z)
                    : building->floors.items[floor].height);
}

bool building_holds(const Building *building, Vec point) {
  return outline_contains(&building->floors.items[building_floor_at(building, point.z)].outline,
                          vec2_of(point));
}

typedef struct {
  double room;
  Vec2 push; // the mean of those that would clear each wall
} Squeeze;

static Squeeze squeeze_at(const Outline *outline, Barriers barriers, Vec2 point, double radius) {
  Squeeze squeeze = {.room = radius};
  int walls = 0;
  for (EdgeRun run = outline_near(outline, point, radius); run.next < run.end; run.next++) {
    const Edge2 *edge = &outline->edges.items[*run.next];
    Vec2 away = vec2_sub(point, edge_nearest(edge, point));
    if (vec2_dot(away, away) >= radius * radius || !edge_bars(edge, barriers) || !edge_faces(edge, point))
      continue;
    double room = vec2_length(away);
    squeeze.room = lesser_of(room, squeeze.room);
    squeeze.push = vec2_add_scaled(
        squeeze.push, vec2_unit(room > 0 ? away : vec2_left(vec2_sub(edge->to, edge->from))), radius - room);
    walls++;
  }
  if (walls > 1) squeeze.push = (Vec2){squeeze.push.x / walls, squeeze.push.y / walls};
  return squeeze;
}

double building_room_at(const Building *building, int floor, Barriers barriers, Vec2 point) {
  return squeeze_at(&building->floors.items[floor].outline, barriers, point, BUILDING_MARGIN).room;
}

// Of at most half the radius. Returns false if the disc is stopped.
static bool take_stride(const Outline *outline, Barriers barriers, Vec2 *at, Vec2 stride, double radius) {
  Vec2 to = vec2_add_scaled(*at, stride, 1);
  Squeeze squeeze = squeeze_at(outline, barriers, to, radius);
  for (int i = 0; i < MAX_PUSHES && squeeze.room < 0.999 * radius; i++)
    squeeze = squeeze_at(outline, barriers, to = vec2_add_scaled(to, squeeze.push, 1), radius);
  if (squeeze.room < tightest_squeeze * radius &&
      squeeze.room < squeeze_at(outline, barriers, *at, radius).room)
    return false;
  if (!outline_is_clear(outline, barriers, *at, to, 0)) return false;
  *at = to;
  return true;
}

static double sliding_radius(double radius) {
  return lesser_of(greater_of(radius, least_radius), BUILDING_MARGIN);
}

bool building_is_open(const Building *building, int floor, Vec2 to, double length, double radius) {
  return length < BUILDING_MARGIN &&
         outline_is_far(&building->floors.items[floor].outline, to, sliding_radius(radius) + length);
}

Vec building_slide(const Building *building, Barriers barriers, Vec from, Vec2 to, double radius) {
  radius = sliding_radius(radius);
  int floor = building_floor_at(building, from.z);
  Vec2 way = vec2_sub(to, vec2_of(from));
  double length = vec2_length(way);
  if (building_is_open(building, floor, to, length, radius)) return building_ground(building, floor, to);
  double strides = greater_of(ceil(2 * length / radius), 1);
  Vec2 stride = {way.x / strides, way.y / strides};
  for (int i = 0; i < strides && i < MAX_STRIDES; i++) {
    Vec2 at = vec2_of(from);
    if (!take_stride(&building->floors.items[floor].outline, barriers, &at, stride, radius)) break;
    from = building_ground(building, floor, at);
    floor = building_floor_at(building, from.z);
  }
  return from;
}

// Two points on one flight are on the floor of either.
static int floors_between(const Building *building, int floor, Vec from, Vec to) {
  int other = building_floor_at(building, to.z);
  if (other == floor) return 0;
  const Stairs *stairs = building_stairs_at(building, other, vec2_of(to));
  return stairs && stairs == building_stairs_at(building, floor, vec2_of(from)) ? 0 : abs(other - floor);
}

bool building_in_sight(const Building *building, Barriers barriers, Vec from, Vec to) {
  int floor = building_floor_at(building, from.z);
  return floors_between(building, floor, from, to) == 0 &&
         outline_is_clear(&building->floors.items[floor].outline, barriers, vec2_of(from), vec2_of(to), 0);
}

int building_count_walls(const Building *building, Barriers barriers, Vec from, Vec to, int most) {
  int floor = building_floor_at(building, from.z);
  return floors_between(building, floor, from, to) +
         outline_count_walls(&building->floors.items[floor].outline, barriers, vec2_of(from), vec2_of(to),
                             most);
}
