// Takes all vehicles through one step.
#include "features/traffic/driving.h"

#include "features/traffic/entrances.h"
#include "features/traffic/following.h"
#include "features/traffic/hazards.h"
#include "features/traffic/lane_changes.h"

void driving_init(Driving *driving, World *world) {
  *driving = (Driving){.world = world};
  occupancy_init(&driving->occupancy, &traffic_settings(world->model)->network);
}

void driving_free(Driving *driving) {
  occupancy_free(&driving->occupancy);
  free(driving->hazards.items);
  free(driving->detections.items);
  free(driving->passings.items);
}

DrivingContext driving_context_of(World *world) {
  const TrafficSettings *roads = traffic_settings(world->model);
  return (DrivingContext){.model = world->model,
                          .network = &roads->network,
                          .trips = vehicle_columns(&world->agents)->trip,
                          .ids = world->agents.table.id,
                          .settings = world->agents.variable + roads->fields,
                          .owned = world->agents.table.owned,
                          .step = world->step};
}

void driving_decide(Driving *driving, Neighbours *neighbours) {
  World *world = driving->world;
  DrivingContext context = driving_context_of(world);
  context.occupancy = &driving->occupancy;
  occupancy_update(&driving->occupancy, context.network, &world->agents);
  if (traffic_settings(world->model)->watchers) {
    LIST_RESIZE(driving->hazards, context.owned);
    hazards_find(world, neighbours, driving->hazards.items);
  }
  driving->detections.count = 0;
  overtaking_decide(&context);
  following_move(&context, driving->hazards.items, &driving->detections);
  entrances_admit(&context, &driving->detections);
}

// box_position() for a point that is known to be in the box, give or take rounding.
static inline uint32_t coordinate_of(const Box *box, int axis, double value) {
  int64_t quanta = (int64_t)((value - box->origin.at[axis]) * box->per_length.at[axis] + 0.5);
  return (uint32_t)(box->periodic[axis]     ? quanta
                    : quanta < 0            ? 0
                    : quanta < WALLED_LIMIT ? quanta
                                            : WALLED_LIMIT);
}

void driving_show(World *world, Row first, Row end) {
  const Network *network = &traffic_settings(world->model)->network;
  const Box box = *world->box;
  Agents *agents = &world->agents;
  void *const *fields = agents->variable + traffic_settings(world->model)->fields;
  uint8_t *waiting = fields[VEHICLE_WAITING];
  double *roads = fields[VEHICLE_ROAD], *lanes = fields[VEHICLE_LANE], *offsets = fields[VEHICLE_OFFSET],
         *gaps = fields[VEHICLE_GAP];
  Trip *trips = vehicle_columns(agents)->trip;
  for (Row row = first; row < end; row++) {
    Trip *trip = &trips[row];
    if (trip->state == TRIP_NONE) continue;
    const Lane *lane = network_lane(network, trip->cursor.lane);
    trip->bend = network_seek_bend(network, trip->cursor.lane, trip->bend, trip->offset);
    const Bend *bend = &network->bends.items[lane->bends.first + trip->bend];
    Vec2 point = bend_point(bend, trip->offset);
    agents->position[row].at[0] = coordinate_of(&box, 0, point.x);
    agents->position[row].at[1] = coordinate_of(&box, 1, point.y);
    motion_set(&agents->motion[row], vec(bend->heading.x * trip->speed, bend->heading.y * trip->speed, 0));
    roads[row] = lane->road;
    lanes[row] = lane_is_link(lane) ? -1.0 : trip->cursor.lane - network->roads.items[lane->road].lanes.first;
    offsets[row] = trip->offset;
    gaps[row] = lesser_of(trip->gap, network->sight);
    waiting[row] = trip->state == TRIP_WAITING;
  }
}

static Passing passing_of(World *world, Detection detection) {
  const Model *model = world->model;
  const DrivingContext context = driving_context_of(world);
  const Trip *trip = &context.trips[detection.row];
  Passing passing = {.id = context.ids[detection.row],
                     .step = world->step,
                     .detector = detection.detector,
                     .type = world->agents.type[detection.row],
                     .lane = detection.lane - network_road_of(context.network, detection.lane)->lanes.first,
                     .began = trip->began,
                     .speed = trip->speed,
                     .gap = trip->gap,
                     .travelled = trip->travelled};
  int norm = traffic_settings(model)->norm_field;
  if (norm != NO_INDEX)
    passing.norm = (uint32_t)((const double *)world->agents.variable[norm])[detection.row];
  for (int i = 0; i < VEHICLE_WAITING; i++) passing.settings[i] = driver_setting(&context, i, detection.row);
  return passing;
}

// Arrivals count with their mean speed over the trip.
static void report(Driving *driving, Detection detection, Requests *requests) {
  World *world = driving->world;
  Passing passing = passing_of(world, detection);
  const Action *additions = traffic_settings(world->model)->detectors.items[detection.detector].additions;
  double speed = detection.detector == ARRIVALS
                     ? passing.travelled / ((passing.step - passing.began) * world->model->dt)
                     : passing.speed;
  LIST_PUSH(driving->passings, passing);
  LIST_PUSH(*requests,
            (Request){.action = &additions[DETECTOR_COUNT], .row = detection.row, .value = vec(1, 0, 0)});
  LIST_PUSH(
      *requests,
      (Request){.action = &additions[DETECTOR_TOTAL_SPEED], .row = detection.row, .value = vec(speed, 0, 0)});
  if (detection.detector != ARRIVALS) return;
  world->fate.items[detection.row] |= FATE_REMOVED;
  world->disturbed = true;
}

static void check_all_have_trips(const World *world, Error *error) {
  const Agents *agents = &world->agents;
  const Model *model = world->model;
  for (Row row = 0; row < agents->table.owned; row++)
    if (vehicle_columns(agents)->trip[row].state == TRIP_NONE &&
        types_hold(traffic_settings(model)->vehicles, agents->type[row]))
      error_at(error, (Origin){model->path, 0},
               "at step %u, a '%s' is on no road, since it was spawned or read from a file; make vehicles "
               "with 'add' in "
               "'start', or in 'sources'",
               world->step, model->types.items[agents->type[row]].name);
}

void driving_carry_out(Driving *driving, Requests *requests, Error *error) {
  World *world = driving->world;
  Row owned = world->agents.table.owned;
  if (world->step == 1 || world->model->action_kinds & 1U << ACTION_SPAWN) check_all_have_trips(world, error);
  driving_show(world, 0, owned);
  world_note_drift(world, 0, owned);
  for (size_t i = 0; i < driving->detections.count; i++)
    report(driving, driving->detections.items[i], requests);
}
