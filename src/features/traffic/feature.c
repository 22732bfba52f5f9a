// Traffic: vehicles that follow lanes through a network of roads, and the detectors that count them.
#include "features/traffic/driving.h"
#include "features/traffic/explanation.h"
#include "features/traffic/insertion.h"
#include "features/traffic/lanes_table.h"
#include "features/traffic/load.h"
#include "features/traffic/passages.h"
#include "model/footprint.h"

#define LANES_FILE "lanes.csv"
#define PASSAGES_FILE "passages.csv"

enum { DRIVING_BYTES = 120, MAX_LANE_PIECES = 1000000 };

static const Layout trip_layout[] = {
    LAYOUT("trip_offset", COLUMN_F64, Trip, offset),  LAYOUT("trip_travelled", COLUMN_F64, Trip, travelled),
    LAYOUT("trip_speed", COLUMN_F32, Trip, speed),    LAYOUT("trip_length", COLUMN_F32, Trip, length),
    LAYOUT("trip_gap", COLUMN_F32, Trip, gap),        LAYOUT("trip_stride", COLUMN_F32, Trip, stride),
    LAYOUT("trip_bearing", COLUMN_U32, Trip, cursor), LAYOUT("trip_trail", COLUMN_U32, Trip, trail),
    LAYOUT("trip_bend", COLUMN_U32, Trip, bend),      LAYOUT("trip_began", COLUMN_U32, Trip, began),
    LAYOUT("trip_asked", COLUMN_U32, Trip, asked),    LAYOUT("trip_stuck", COLUMN_U32, Trip, stuck),
    LAYOUT("trip_state", COLUMN_U8, Trip, state),     LAYOUT("trip_permit", COLUMN_U8, Trip, permit),
    LAYOUT("trip_signals", COLUMN_U8, Trip, signals), {0}};

const Placement ON_ROADS = {
    .place = insertion_place, .finish = insertion_finish, .explain = explanation_print_itinerary};

static Driving *driving_in(const World *world) {
  return world->states[traffic_feature.slot];
}

static void free_settings(Model *model) {
  TrafficSettings *roads = traffic_settings(model);
  network_free(&roads->network);
  free(roads->stages.items);
  free(roads->detectors.items);
}

static void add_columns(Agents *agents) {
  TABLE_ADD(&agents->table, "trip", COLUMN_U32, COLUMN_FRESH, vehicle_columns(agents)->trip);
  table_lay_out(&agents->table, trip_layout);
  TABLE_ADD(&agents->table, "spot", COLUMN_U32, COLUMN_DERIVED, vehicle_columns(agents)->occupant);
}

// Drivers look much farther than people do, so among others they have a halo of their own.
static void create(Core *core) {
  World *world = core->world;
  const TrafficSettings *roads = traffic_settings(world->model);
  bool are_alone = roads->vehicles == model_all_types(world->model);
  world->sensing_reach = fmax(world->sensing_reach, are_alone ? roads->network.reach : VEHICLE_WATCH);
  world->far_types = are_alone ? 0 : roads->vehicles;
  world->far_reach = roads->network.reach;
  driving_init(driving_in(world), world);
}

static void decide(Core *core) {
  driving_decide(driving_in(core->world), &core->machine->neighbours);
}

static void move(Core *core) {
  driving_carry_out(driving_in(core->world), &core->machine->effects.requests, core->error);
}

static void free_state(World *world) {
  driving_free(driving_in(world));
}

static bool open_records(const Model *model, const char *folder, uint32_t step, uint64_t *later,
                         Error *error) {
  char *lanes = memory_printf("%s/" LANES_FILE, folder),
       *passages = memory_printf("%s/" PASSAGES_FILE, folder);
  bool is_open = lanes_table_write(&traffic_settings(model)->network, lanes, error) &&
                 passages_rewind(passages, step, later, error);
  free(lanes);
  free(passages);
  return is_open;
}

static bool append_records(World *world, const char *folder, uint64_t *later, bool syncs, Error *error) {
  char *path = memory_printf("%s/" PASSAGES_FILE, folder);
  bool is_written =
      passages_append(path, world->model, &driving_in(world)->passings, later, syncs, world->comm, error);
  free(path);
  return is_written;
}

static void estimate_memory(const Model *model, Footprint *footprint, Error *error) {
  (void)error;
  const Network *network = &traffic_settings(model)->network;
  footprint->bytes_per_agent += SORTING_BYTES + DRIVING_BYTES;
  footprint->bytes_on_each_rank +=
      (double)(network->roads.count * sizeof(Road) +
               network->lanes.count * (sizeof(Lane) + sizeof(LaneOccupancy)) +
               network->bends.count * sizeof(Bend) + network->related.count * sizeof(uint32_t));
}

static void describe(const Model *model, json_t *scene) {
  json_object_set_new(scene, "roads", json_boolean(traffic_has_roads(model)));
  for (unsigned type = 0; type < model->types.count; type++)
    json_object_set_new(json_array_get(json_object_get(scene, "types"), type), "drives",
                        json_boolean(types_hold(traffic_settings(model)->vehicles, type)));
}

static void draw(const Model *model, LineSegments *lines) {
  const Network *network = &traffic_settings(model)->network;
  for (uint32_t lane = 0; lane < network->lanes.count && lines->count < 4 * (size_t)MAX_LANE_PIECES; lane++)
    for (const Bend *bend = &network->bends.items[network_lane(network, lane)->bends.first];
         bend < network_last_bend(network, lane); bend++)
      for (int end = 0; end < 2; end++) {
        LIST_PUSH(*lines, (float)(bend[end].at.x - model->box.origin.x));
        LIST_PUSH(*lines, (float)(bend[end].at.y - model->box.origin.y));
      }
}

Feature traffic_feature = {
    .settings_size = sizeof(TrafficSettings),
    .keys = {[KEYS_OF_MODEL] = KEYS("roads", "detectors"),
             [KEYS_OF_TYPE] = KEYS("vehicle"),
             [KEYS_OF_SOURCE] = KEYS("on", "to"),
             [KEYS_OF_ADDITION] = KEYS("on", "to")},
    .load = {[LOAD_DIMENSIONS] = roads_declare,
             [LOAD_SPACE] = roads_load,
             [LOAD_SURROUNDINGS] = detectors_load,
             [LOAD_CHECKS] = vehicles_check},
    .end_type = vehicles_declare,
    .place_source = vehicles_route,
    .free_settings = free_settings,
    .is_used = traffic_has_roads,
    .columns_size = sizeof(VehicleColumns),
    .state_size = sizeof(Driving),
    .add_columns = add_columns,
    .hooks = {[HOOK_CREATE] = create, [HOOK_POST_FORCE] = decide, [HOOK_POST_MOVE] = move},
    .phase = PHASE_MOTION,
    .free_state = free_state,
    .records = &(RecordFile){PASSAGES_FILE, "passage_bytes", open_records, append_records},
    .files = KEYS(LANES_FILE, PASSAGES_FILE),
    .estimate_memory = estimate_memory,
    .explain[EXPLAIN_SPACE] = explanation_print_roads,
    .describe = describe,
    .draw = draw,
};
