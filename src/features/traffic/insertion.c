#include "features/traffic/insertion.h"

#include "base/random.h"
#include "features/traffic/driving.h"

#include <inttypes.h>

static const double golden_share = 0.6180339887498949;

// The lanes that are long enough for any vehicle, end to end.
typedef struct {
  LIST(uint32_t) lanes;
  LIST(double) ends;
} Kerb;

static Kerb kerb_along(const Network *network, Slice roads) {
  Kerb kerb = {0};
  double total = 0;
  for (uint32_t road = roads.first; road < roads.first + roads.count; road++) {
    Slice lanes = network->roads.items[road].lanes;
    double length = network_road_length(network, road);
    for (uint32_t i = 0; length >= LONGEST_VEHICLE && i < lanes.count; i++) {
      LIST_PUSH(kerb.lanes, lanes.first + i);
      LIST_PUSH(kerb.ends, total += length);
    }
  }
  return kerb;
}

static uint64_t berths_by(const Kerb *kerb, size_t lanes, uint64_t berths) {
  return lanes ? (uint64_t)((double)berths *
                            (kerb->ends.items[lanes - 1] / kerb->ends.items[kerb->ends.count - 1]))
               : 0;
}

// Until parking_finish(), the gap is the length of the berth.
static void take_berth(const Network *network, const Kerb *kerb, uint64_t berth, uint64_t berths,
                       Trip *trip) {
  size_t low = 0;
  for (size_t high = kerb->lanes.count; high - low > 1;) {
    size_t middle = (low + high) / 2;
    *(berths_by(kerb, middle, berths) <= berth ? &low : &high) = middle;
  }
  uint64_t before = berths_by(kerb, low, berths);
  trip->bearing.lane = kerb->lanes.items[low];
  double length =
      network_lane(network, trip->bearing.lane)->length / (double)(berths_by(kerb, low + 1, berths) - before);
  trip->offset = (double)(berth - before + 1) * length - LEAST_GAP / 2;
  trip->gap = (float)length;
}

// Stepping through the berths by this mixes the types and the profiles, and meets each berth once.
static uint64_t mixing_stride(uint64_t berths) {
  for (uint64_t stride = (uint64_t)(golden_share * (double)berths) + 1;; stride++) {
    uint64_t a = stride, b = berths;
    for (uint64_t rest; b > 0; a = b, b = rest) rest = a % b;
    if (a == 1) return stride;
  }
}

static uint32_t draw_entrance(const TrafficSettings *roads, const Supply *source, RandomKey key,
                              uint64_t index) {
  for (uint64_t try = 0;; try++) {
    uint32_t road = entrance_of(source)->roads.first +
                    (uint32_t)(random_word(key, index, try) % entrance_of(source)->roads.count);
    if (road_space_admits(roads, road, entrance_of(source)->stage))
      return roads->network.roads.items[road].lanes.first;
  }
}

// For the rows from `first` up, which are the supply's agents from `index` on.
static void put_on_lanes(World *world, const Supply *supply, Row first, uint64_t index, Error *error) {
  const Network *network = &traffic_settings(world->model)->network;
  RandomKey key = random_key(world->model->seed, world->step, (uint64_t)supply->purpose);
  Kerb kerb = entrance_of(supply)->berths ? kerb_along(network, entrance_of(supply)->roads) : (Kerb){0};
  double room = kerb.ends.count ? kerb.ends.items[kerb.ends.count - 1] : 0;
  if ((double)entrance_of(supply)->berths > fmin(room, UINT32_MAX))
    error_at(error, supply->origin,
             "%" PRIu64
             " vehicles do not fit on %.6g m of lanes, which counts no road under %g m; start with fewer",
             entrance_of(supply)->berths, room, LONGEST_VEHICLE);
  uint64_t stride = mixing_stride(entrance_of(supply)->berths);
  for (Row row = first; row < world->agents.table.owned && error->status == STATUS_OK; row++, index++) {
    Trip *trip = &vehicle_columns(&world->agents)->trip[row];
    *trip = (Trip){.state = entrance_of(supply)->berths ? TRIP_DRIVING : TRIP_WAITING,
                   .bearing.stage = entrance_of(supply)->stage,
                   .began = world->step};
    for (int i = 0; i < TRAIL_LANES; i++) trip->trail[i] = NO_LANE;
    if (entrance_of(supply)->berths)
      take_berth(network, &kerb,
                 (entrance_of(supply)->first_berth + index) * stride % entrance_of(supply)->berths,
                 entrance_of(supply)->berths, trip);
    else
      trip->bearing.lane = draw_entrance(traffic_settings(world->model), supply, key, index);
  }
  driving_show(world, first, world->agents.table.owned);
  free(kerb.lanes.items);
  free(kerb.ends.items);
}

Row parking_place(Nursery *nursery, const Supply *supply, uint64_t total, uint64_t id_base, Error *error) {
  World *world = nursery->machine->world;
  Share share = comm_share(world->comm, total);
  Row first = nursery_add_share(nursery, supply, share, id_base, error);
  if (first < world->agents.table.owned) put_on_lanes(world, supply, first, share.first, error);
  return first;
}

void parking_finish(World *world, const Supply *supply, Row first, Error *error) {
  const Roadway roadway = driving_roadway(world);
  for (Row row = first; row < roadway.owned; row++) {
    Trip *trip = &roadway.trips[row];
    if (trip->state != TRIP_DRIVING) continue;
    trip->length = (float)roadway_setting(&roadway, VEHICLE_LENGTH, row);
    if (trip->gap < trip->length + LEAST_GAP)
      error_at(error, supply->origin,
               "a vehicle of %g m has %.3g m of lane to start in; start with fewer, or on more roads",
               trip->length, trip->gap);
    trip->gap -= trip->length;
    trip->speed = (float)lesser_of(vec_length(motion_vector(world->agents.motion[row])),
                                   VEHICLE_SETTINGS[VEHICLE_TOP_SPEED].most);
    trip->stride =
        roadway_stride(&roadway, trip->speed, roadway_setting(&roadway, VEHICLE_ACCELERATION, row));
    bearing_plan(world->model, roadway.ids[row], &trip->bearing);
  }
  driving_show(world, first, roadway.owned);
}
