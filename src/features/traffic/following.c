// Car following: each vehicle's new speed, and its move along its lane.
// No move is longer than the gap that there was before it, so vehicles cannot overlap, however they drive.
#include "features/traffic/following.h"

#include "features/traffic/drivers.h"
#include "features/traffic/right_of_way.h"

// What a driver brakes for besides its leader, and how far it may go.
typedef struct {
  VehicleGap obstacle;
  double room;
} BrakingLimits;

static void brake_for(BrakingLimits *limits, const Occupant *occupant, double gap) {
  if (gap < limits->obstacle.gap) limits->obstacle = (VehicleGap){occupant, gap};
}

static void heed_line(BrakingLimits *limits, const DrivingContext *driving_context, const Occupant *occupant,
                      double distance, LineState state) {
  if (state != LINE_OPEN) limits->room = lesser_of(limits->room, distance - LEAST_SETBACK);
  if (state == LINE_SHUT)
    brake_for(limits, NULL,
              distance - STOP_SETBACK + roadway_setting(driving_context, VEHICLE_MIN_GAP, occupant->row));
}

// It lets one in whom it can slow down for in comfort.
static void heed_signal(BrakingLimits *limits, const DrivingContext *driving_context,
                        const Occupant *occupant, const Occupant *signaller) {
  double gap = signaller->offset - signaller->length - occupant->offset;
  if (gap > occupant->stride + LEAST_GAP &&
      gap > roadway_setting(driving_context, VEHICLE_MIN_GAP, occupant->row) * 0.8 &&
      occupant->speed * occupant->speed - signaller->speed * signaller->speed <
          2 * gap * roadway_setting(driving_context, VEHICLE_BRAKING, occupant->row))
    brake_for(limits, signaller, gap);
}

// Returns the limit, lowered in time for a slower link.
static double near_the_end(BrakingLimits *limits, const DrivingContext *driving_context,
                           const Occupant *occupant, const Leader *ahead) {
  const Network *network = driving_context->network;
  const Trip *trip = &driving_context->trips[occupant->row];
  const Lane *lane = network_lane(network, trip->cursor.lane),
             *approach = network_lane(network, route_cursor_approach(network, trip->cursor));
  double distance = lane->length - occupant->offset + (approach == lane ? 0 : approach->length);
  uint32_t signaller = driving_context->occupancy->lanes[trip->cursor.lane].signaller;
  if (signaller)
    heed_signal(limits, driving_context, occupant, &driving_context->occupancy->extras.items[signaller - 1]);
  if (ahead->bar < INFINITY)
    heed_line(limits, driving_context, occupant, ahead->bar,
              ahead->bar < permits_horizon(driving_context, occupant) ? LINE_SHUT : LINE_PENDING);
  if (trip->cursor.next_road != NO_ROAD && (approach->is_guarded || trip->cursor.link == NO_LANE))
    heed_line(limits, driving_context, occupant, distance,
              permits_update(driving_context, occupant, ahead->leader, distance));
  if (trip->cursor.link == NO_LANE) return lane->limit;
  double next = network_lane(network, trip->cursor.link)->limit;
  return next < lane->limit
             ? lesser_of(lane->limit,
                         sqrt(next * next +
                              distance * roadway_setting(driving_context, VEHICLE_BRAKING, occupant->row)))
             : lane->limit;
}

// One that changes lanes is seen on the new one only in the next step. Until then it keeps behind its old
// leader, who may be changing too, and on its road.
static uint32_t finish_change(BrakingLimits *limits, const DrivingContext *driving_context,
                              const Occupant *occupant, uint32_t next) {
  const Occupant *leader = occupancy_from(driving_context->occupancy, occupant->lane, next);
  double end = leader ? leader->offset - leader->length - LEAST_GAP : INFINITY;
  limits->room =
      lesser_of(limits->room, lesser_of(end, network_lane(driving_context->network, occupant->lane)->length -
                                                 LEAST_SETBACK) -
                                  occupant->offset);
  return occupancy_seek(driving_context->occupancy, driving_context->trips[occupant->row].cursor.lane,
                        occupant->offset);
}

static void look(const DrivingContext *driving_context, uint32_t index, const float *hazards,
                 Following *batch, size_t i) {
  const Occupant *occupant = &driving_context->occupancy->occupants.items[index];
  roadway_prefetch(driving_context, occupant, VEHICLE_BRAKING + 1);
  const Trip *trip = &driving_context->trips[occupant->row];
  const Lane *lane = network_lane(driving_context->network, trip->cursor.lane);
  BrakingLimits limits = {{NULL, INFINITY}, occupant->stride};
  uint32_t next = trip->cursor.lane == occupant->lane
                      ? index + 1
                      : finish_change(&limits, driving_context, occupant, index + 1);
  Leader ahead = leader_ahead(driving_context, occupant->id, &trip->cursor, occupant->offset, next);
  double limit = lane->length - occupant->offset < driving_context->network->sight
                     ? near_the_end(&limits, driving_context, occupant, &ahead)
                     : lane->limit;
  if (hazards) {
    brake_for(&limits, NULL, hazards[occupant->row]);
    limits.room = lesser_of(limits.room, hazards[occupant->row] - LEAST_GAP);
  }
  drivers_set(&batch->drivers, i, driving_context, occupant,
              roadway_desired_speed(driving_context, occupant->row, limit));
  others_set(&batch->leaders, i, ahead.leader);
  others_set(&batch->obstacles, i, limits.obstacle);
  batch->room[i] = (float)lesser_of(limits.room, ahead.leader.gap - LEAST_GAP);
}

static void move(const DrivingContext *driving_context, Row row, const Following *batch, size_t i,
                 Detections *detections) {
  Trip *trip = &driving_context->trips[row];
  const Lane *lane = network_lane(driving_context->network, trip->cursor.lane);
  double from = trip->offset;
  trip->offset += batch->move[i];
  trip->travelled += batch->move[i];
  trip->speed = batch->speed[i];
  trip->gap = batch->leaders.gap[i];
  trip->stride = roadway_stride(driving_context, trip->speed, batch->drivers.acceleration[i]);
  if (trip->offset > lane->length || driving_context->network->roads.items[lane->road].has_detector)
    progress_follow_through(driving_context, row, from, detections);
}

void following_move(const DrivingContext *driving_context, const float *hazards, Detections *detections) {
  const Occupants *occupants = &driving_context->occupancy->occupants;
  Following batch = {0};
  Row rows[DRIVERS];
  for (uint32_t index = 0; index < occupants->count;) {
    size_t count = 0;
    for (; index < occupants->count && count < DRIVERS; index++)
      if ((rows[count] = occupants->items[index].row) < driving_context->owned)
        look(driving_context, index, hazards, &batch, count++);
    KERNEL_CALL(drivers_follow, &batch, (float)driving_context->model->dt, count);
    for (size_t i = 0; i < count; i++) move(driving_context, rows[i], &batch, i, detections);
  }
}
