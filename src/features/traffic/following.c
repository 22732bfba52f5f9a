// No move is longer than the gap that there was before it, so vehicles cannot overlap, however they drive.
#include "features/traffic/following.h"

#include "features/traffic/drivers.h"
#include "features/traffic/right_of_way.h"

// What a driver brakes for besides its leader, and how far it may go.
typedef struct {
  Sighting obstacle;
  double room;
} Leeway;

static void brake_for(Leeway *leeway, const Spot *spot, double gap) {
  if (gap < leeway->obstacle.gap) leeway->obstacle = (Sighting){spot, gap};
}

static void heed_line(Leeway *leeway, const Roadway *roadway, const Spot *spot, double distance,
                      LineState state) {
  if (state != LINE_OPEN) leeway->room = lesser_of(leeway->room, distance - LEAST_SETBACK);
  if (state == LINE_SHUT)
    brake_for(leeway, NULL, distance - STOP_SETBACK + roadway_setting(roadway, VEHICLE_MIN_GAP, spot->row));
}

// It lets one in whom it can slow down for in comfort.
static void heed_signal(Leeway *leeway, const Roadway *roadway, const Spot *spot, const Spot *signaller) {
  double gap = signaller->offset - signaller->length - spot->offset;
  if (gap > spot->stride + LEAST_GAP && gap > roadway_setting(roadway, VEHICLE_MIN_GAP, spot->row) * 0.8 &&
      spot->speed * spot->speed - signaller->speed * signaller->speed <
          2 * gap * roadway_setting(roadway, VEHICLE_BRAKING, spot->row))
    brake_for(leeway, signaller, gap);
}

// Returns the limit, lowered in time for a slower link.
static double near_the_end(Leeway *leeway, const Roadway *roadway, const Spot *spot, const Outlook *outlook) {
  const Network *network = roadway->network;
  const Trip *trip = &roadway->trips[spot->row];
  const Lane *lane = network_lane(network, trip->bearing.lane),
             *approach = network_lane(network, bearing_approach(network, trip->bearing));
  double distance = lane->length - spot->offset + (approach == lane ? 0 : approach->length);
  uint32_t signaller = roadway->occupancy->lanes[trip->bearing.lane].signaller;
  if (signaller) heed_signal(leeway, roadway, spot, &roadway->occupancy->extras.items[signaller - 1]);
  if (outlook->bar < INFINITY)
    heed_line(leeway, roadway, spot, outlook->bar,
              outlook->bar < permits_horizon(roadway, spot) ? LINE_SHUT : LINE_PENDING);
  if (trip->bearing.next_road != NO_ROAD && (approach->is_guarded || trip->bearing.link == NO_LANE))
    heed_line(leeway, roadway, spot, distance, permits_update(roadway, spot, outlook->leader, distance));
  if (trip->bearing.link == NO_LANE) return lane->limit;
  double next = network_lane(network, trip->bearing.link)->limit;
  return next < lane->limit
             ? lesser_of(lane->limit,
                         sqrt(next * next + distance * roadway_setting(roadway, VEHICLE_BRAKING, spot->row)))
             : lane->limit;
}

// One that changes lanes is seen on the new one only in the next step. Until then it keeps behind its old
// leader, who may be changing too, and on its road.
static uint32_t finish_change(Leeway *leeway, const Roadway *roadway, const Spot *spot, uint32_t next) {
  const Spot *leader = occupancy_from(roadway->occupancy, spot->lane, next);
  double end = leader ? leader->offset - leader->length - LEAST_GAP : INFINITY;
  leeway->room = lesser_of(
      leeway->room,
      lesser_of(end, network_lane(roadway->network, spot->lane)->length - LEAST_SETBACK) - spot->offset);
  return occupancy_seek(roadway->occupancy, roadway->trips[spot->row].bearing.lane, spot->offset);
}

static void look(const Roadway *roadway, uint32_t index, const float *hazards, Following *batch, size_t i) {
  const Spot *spot = &roadway->occupancy->spots.items[index];
  roadway_prefetch(roadway, spot, VEHICLE_BRAKING + 1);
  const Trip *trip = &roadway->trips[spot->row];
  const Lane *lane = network_lane(roadway->network, trip->bearing.lane);
  Leeway leeway = {{NULL, INFINITY}, spot->stride};
  uint32_t next =
      trip->bearing.lane == spot->lane ? index + 1 : finish_change(&leeway, roadway, spot, index + 1);
  Outlook outlook = outlook_ahead(roadway, spot->id, &trip->bearing, spot->offset, next);
  double limit = lane->length - spot->offset < roadway->network->sight
                     ? near_the_end(&leeway, roadway, spot, &outlook)
                     : lane->limit;
  if (hazards) {
    brake_for(&leeway, NULL, hazards[spot->row]);
    leeway.room = lesser_of(leeway.room, hazards[spot->row] - LEAST_GAP);
  }
  drivers_set(&batch->drivers, i, roadway, spot, roadway_desired_speed(roadway, spot->row, limit));
  others_set(&batch->leaders, i, outlook.leader);
  others_set(&batch->obstacles, i, leeway.obstacle);
  batch->room[i] = (float)lesser_of(leeway.room, outlook.leader.gap - LEAST_GAP);
}

static void move(const Roadway *roadway, Row row, const Following *batch, size_t i, Detections *detections) {
  Trip *trip = &roadway->trips[row];
  const Lane *lane = network_lane(roadway->network, trip->bearing.lane);
  double from = trip->offset;
  trip->offset += batch->move[i];
  trip->travelled += batch->move[i];
  trip->speed = batch->speed[i];
  trip->gap = batch->leaders.gap[i];
  trip->stride = roadway_stride(roadway, trip->speed, batch->drivers.acceleration[i]);
  if (trip->offset > lane->length || roadway->network->roads.items[lane->road].has_detector)
    progress_follow_through(roadway, row, from, detections);
}

void following_move(const Roadway *roadway, const float *hazards, Detections *detections) {
  const Spots *spots = &roadway->occupancy->spots;
  Following batch = {0};
  Row rows[DRIVERS];
  for (uint32_t index = 0; index < spots->count;) {
    size_t count = 0;
    for (; index < spots->count && count < DRIVERS; index++)
      if ((rows[count] = spots->items[index].row) < roadway->owned)
        look(roadway, index, hazards, &batch, count++);
    KERNEL_CALL(drivers_follow, &batch, (float)roadway->model->dt, count);
    for (size_t i = 0; i < count; i++) move(roadway, rows[i], &batch, i, detections);
  }
}
