// Finds the nearest agent that each driver must stop for.
#include "features/traffic/hazards.h"

#include "features/traffic/route_cursor.h"
#include "features/traffic/trip.h"

enum { BATCH = 256 };

// A straight piece of the road ahead of a driver.
typedef struct {
  const Bend *bend;
  double start; // of its lane, from the driver
  Bounds bounds;
} RoadPiece;

typedef LIST(RoadPiece) RoadPieces;

static void list_road_ahead(const Network *network, const Trip *trip, RoadPieces *pieces) {
  uint32_t lane = trip->cursor.lane, link = trip->cursor.link;
  pieces->count = 0;
  for (double start = -trip->offset; start < VEHICLE_WATCH && lane != NO_LANE;) {
    const Lane *shape = network_lane(network, lane);
    const Bend *bend = network->bends.items + shape->bends.first + (start == -trip->offset ? trip->bend : 0);
    for (; bend < network_last_bend(network, lane) && start + bend->offset < VEHICLE_WATCH; bend++) {
      Bounds bounds = bounds_empty();
      for (int end = 0; end < 2; end++) {
        Vec2 at = bend_point(bend, end ? bend[1].offset
                                       : lesser_of(greater_of(bend->offset, -start), bend[1].offset));
        bounds = bounds_include(bounds, vec(at.x, at.y, 0));
      }
      LIST_PUSH(*pieces, (RoadPiece){bend, start, bounds});
    }
    start += shape->length;
    lane = lane_is_link(shape) ? shape->to : link;
    if (!lane_is_link(shape)) link = NO_LANE;
  }
}

// A driver stops for anyone whose body is on its lane.
static double distance_along(const RoadPieces *pieces, Vec2 point, double radius) {
  double reach = LANE_WIDTH / 2 + radius;
  for (const RoadPiece *piece = pieces->items; piece < pieces->items + pieces->count; piece++) {
    if (greater_of(greater_of(piece->bounds.low.x - point.x, point.x - piece->bounds.high.x),
                   greater_of(piece->bounds.low.y - point.y, point.y - piece->bounds.high.y)) > reach)
      continue;
    const Bend *bend = piece->bend;
    double offset = bend->offset + vec2_dot(vec2_sub(point, bend->at), bend->heading) / bend->stretch;
    offset = lesser_of(greater_of(offset, bend->offset), bend[1].offset);
    if (piece->start + offset > 0 && vec2_distance(point, bend_point(bend, offset)) < reach)
      return piece->start + offset - radius;
  }
  return INFINITY;
}

static float nearest_of(const World *world, Row row, const Row *others, size_t count, RoadPieces *pieces) {
  const Agents *agents = &world->agents;
  double nearest = INFINITY;
  if (count > 0)
    list_road_ahead(&traffic_settings(world->model)->network, &vehicle_columns(agents)->trip[row], pieces);
  for (size_t i = 0; i < count; i++) {
    Position position = agents->position[others[i]];
    nearest =
        lesser_of(nearest, distance_along(pieces, vec2_of(box_point(world->box, position)), position.radius));
  }
  return (float)nearest;
}

static void watch_with_type(const World *world, Neighbours *neighbours, unsigned type, float *distances) {
  const Agents *agents = &world->agents;
  RowList found = {0};
  RoadPieces pieces = {0};
  for (Row next = 0; next < agents->table.owned;) {
    Row rows[BATCH + MAX_LANES] = {0};
    size_t count = 0, ends[BATCH];
    for (; count < BATCH && next < agents->table.owned; next++)
      if (agents->type[next] == type && vehicle_columns(agents)->trip[next].state == TRIP_DRIVING)
        rows[count++] = next;
    if (count == 0) break;
    found.count = 0;
    LIST_RESERVE(found, 1);
    neighbours_find(neighbours, traffic_settings(world->model)->watch_search[type], rows, count, &found,
                    ends);
    for (size_t i = 0, first = 0; i < count; first = ends[i++])
      distances[rows[i]] = nearest_of(world, rows[i], found.items + first, ends[i] - first, &pieces);
  }
  free(found.items);
  free(pieces.items);
}

void hazards_find(const World *world, Neighbours *neighbours, float *distances) {
  for (Row row = 0; row < world->agents.table.owned; row++) distances[row] = INFINITY;
  for (unsigned type = 0; type < world->model->types.count; type++)
    if (types_hold(traffic_settings(world->model)->watchers, type))
      watch_with_type(world, neighbours, type, distances);
}
