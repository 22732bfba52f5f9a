// Places the waypoints of a building.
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
} WaypointBuilder;

static bool has_room(const WaypointBuilder *builder, Barriers barriers, Vec2 corner, Vec2 at, double room) {
  const Outline *outline = &builder->building->floors.items[builder->floor].outline;
  return building_room_at(builder->building, builder->floor, barriers, at) >= room &&
         outline_contains(outline, at) &&
         outline_is_clear(outline, building_fixed(builder->building),
                          vec2_add_scaled(corner, vec2_sub(at, corner), 0.01), at, 0);
}

// The normal turns clockwise from `first` to `last`. A point lies where the two lines meet that keep the
// distance.
static void round_corner(const WaypointBuilder *builder, const Edge2 *edge, Vec2 first, Vec2 last,
                         bool roomy) {
  double turn = vec2_dot(first, last), clearance = builder->building->clearance;
  Vec2 middle = vec2_unit(turn > 0 ? vec2_add_scaled(first, last, 1) : vec2_left(vec2_sub(last, first)));
  if (turn < (roomy ? roomy_turn : tight_turn)) {
    round_corner(builder, edge, first, middle, roomy);
    round_corner(builder, edge, middle, last, roomy);
    return;
  }
  double distance = roomy ? lesser_of(clearance + comfort, BUILDING_MARGIN) : clearance;
  Vec2 at = vec2_add_scaled(edge->from, middle, distance / vec2_dot(middle, first));
  Barriers barriers = roomy ? builder->all : building_fixed(builder->building);
  bool fits = has_room(builder, barriers, edge->from, at, 0.99 * distance);
  // At the mouth of a narrow passage, the point must be in sight from all along it.
  for (int side = 0; roomy && side < 2; side++)
    fits &= has_room(builder, barriers, edge->from,
                     vec2_add_scaled(edge->from, side ? last : first, distance), 0.99 * distance);
  if (fits)
    LIST_PUSH(builder->waypoints->points,
              (Waypoint){at, middle, fabs(vec2_cross(middle, first)), builder->floor, edge->owner, -1, 0});
  else if (roomy)
    round_corner(builder, edge, first, last, false);
}

static void add_corners(const WaypointBuilder *builder) {
  const Edges2 *edges = &builder->building->floors.items[builder->floor].outline.edges;
  for (const Edge2 *edge = edges->items; edge < edges->items + edges->count; edge++) {
    Vec2 coming = vec2_unit(vec2_sub(edge->from, edge->before)),
         going = vec2_unit(vec2_sub(edge->to, edge->from));
    if (vec2_cross(coming, going) < -1e-9)
      round_corner(builder, edge, vec2_left(coming), vec2_left(going), true);
  }
}

static void add_stairs(Waypoints *waypoints, const Building *building, const Stairs *stairs) {
  Vec2 low = vec2_of(stairs->low), way = vec2_sub(vec2_of(stairs->high), low), along = vec2_unit(way);
  double width = greater_of(stairs->width - 2 * building->clearance, 0), length = vec2_length(way);
  int lanes = 1 + (int)(width / lane_width);
  for (int lane = 0; lane < lanes; lane++)
    for (int down = 0; down < 2; down++) {
      Vec2 at =
          vec2_add_scaled(low, along, length / 2 + (down ? -1 : 1) * lesser_of(past_middle, length / 8));
      at = vec2_add_scaled(at, vec2_left(along), ((lane + 0.5) / lanes - 0.5) * width);
      int floor = stairs->lower_floor + down, twin = (int)waypoints->points.count + 1;
      LIST_PUSH(waypoints->points, (Waypoint){at, {0, 0}, 1, floor, NO_OWNER, twin, length});
      LIST_PUSH(waypoints->points, (Waypoint){at, {0, 0}, 1, stairs->lower_floor + !down, NO_OWNER, -1, 0});
    }
}

static size_t cell_of(const Outline *outline, Vec2 at) {
  return outline_cell_index(outline, outline_cell_along(outline, 0, at.x),
                            outline_cell_along(outline, 1, at.y));
}

// A counting sort. `first` is one place late at first, for the last pass to advance.
static void sort_into_cells(Waypoints *waypoints, const Building *building) {
  const Floor *floors = building->floors.items;
  const Waypoint *points = waypoints->points.items;
  size_t *first_cell = waypoints->first_cell = NEW(size_t, building->floors.count + 1);
  for (size_t i = 0; i < building->floors.count; i++)
    first_cell[i + 1] =
        first_cell[i] + outline_cell_index(&floors[i].outline, 0, floors[i].outline.counts[1]);
  size_t cells = first_cell[building->floors.count];
  uint32_t *first = waypoints->first = NEW(uint32_t, cells + 2);
  for (size_t i = 0; i < waypoints->points.count; i++)
    first[first_cell[points[i].floor] + cell_of(&floors[points[i].floor].outline, points[i].at) + 2]++;
  for (size_t i = 2; i < cells + 2; i++) first[i] += first[i - 1];
  waypoints->listed = NEW(uint32_t, waypoints->points.count);
  for (uint32_t i = 0; i < waypoints->points.count; i++) {
    size_t cell = first_cell[points[i].floor] + cell_of(&floors[points[i].floor].outline, points[i].at);
    waypoints->listed[first[cell + 1]++] = i;
  }
}

bool waypoints_create(Waypoints *waypoints, const Building *building) {
  bool *all = memset(NEW(bool, building->obstacles.count), true, building->obstacles.count);
  WaypointBuilder builder = {waypoints, building, {all, NO_OWNER}, 0};
  for (; (size_t)builder.floor < building->floors.count; builder.floor++) add_corners(&builder);
  for (size_t i = 0; i < building->stairs.count && waypoints->points.count <= MAX_WAYPOINTS; i++)
    add_stairs(waypoints, building, &building->stairs.items[i]);
  bool fits = waypoints->points.count <= MAX_WAYPOINTS;
  if (fits) sort_into_cells(waypoints, building);
  free(all);
  return fits;
}

void waypoints_free(Waypoints *waypoints) {
  free(waypoints->points.items);
  free(waypoints->first_cell);
  free(waypoints->first);
  free(waypoints->listed);
}
