// Finds the nearest agent that each driver must stop for.
#include "features/traffic/hazards.h"

#include "features/traffic/route_cursor.h"
#include "features/traffic/trip.h"

enum { BATCH = 256 };

// A driver stops for anyone whose body is on its lane.
static double distance_along(const Network *network, const Trip *trip, Vec2 point, double radius) {
  uint32_t lane = trip->cursor.lane, link = trip->cursor.link;
  for (double start = -trip->offset; start < VEHICLE_WATCH && lane != NO_LANE;) {
    const Lane *shape = network_lane(network, lane);
    const Bend *bend = network->bends.items + shape->bends.first + (start == -trip->offset ? trip->bend : 0);
    for (; bend < network_last_bend(network, lane) && start + bend->offset < VEHICLE_WATCH; bend++) {
      double offset = bend->offset + vec2_dot(vec2_sub(point, bend->at), bend->heading) / bend->stretch;
      offset = lesser_of(greater_of(offset, bend->offset), bend[1].offset);
      if (start + offset > 0 && vec2_distance(point, bend_point(bend, offset)) < LANE_WIDTH / 2 + radius)
        return start + offset - radius;
    }
    start += shape->length;
    lane = lane_is_link(shape) ? shape->to : link;
    if (!lane_is_link(shape)) link = NO_LANE;
  }
  return INFINITY;
}

static float nearest_of(const World *world, Row row, const Row *others, size_t count) {
  const Agents *agents = &world->agents;
  double nearest = INFINITY;
  for (size_t i = 0; i < count; i++) {
    Position position = agents->position[others[i]];
    nearest = lesser_of(nearest, distance_along(&traffic_settings(world->model)->network,
                                                &vehicle_columns(agents)->trip[row],
                                                vec2_of(box_point(world->box, position)), position.radius));
  }
  return (float)nearest;
}

static void watch_with_type(const World *world, Neighbours *neighbours, unsigned type, float *distances) {
  const Agents *agents = &world->agents;
  RowList found = {0};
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
      distances[rows[i]] = nearest_of(world, rows[i], found.items + first, ends[i] - first);
  }
  free(found.items);
}

void hazards_find(const World *world, Neighbours *neighbours, float *distances) {
  for (Row row = 0; row < world->agents.table.owned; row++) distances[row] = INFINITY;
  for (unsigned type = 0; type < world->model->types.count; type++)
    if (types_hold(traffic_settings(world->model)->watchers, type))
      watch_with_type(world, neighbours, type, distances);
}
