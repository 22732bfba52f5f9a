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

static void heed_line(BrakingLimits *limits, const DrivingContext *context, const Occupant *occupant,
                      double distance, LineState state) {
  if (state != LINE_OPEN) limits->room = lesser_of(limits->room, distance - LEAST_SETBACK);
  if (state == LINE_SHUT)
    brake_for(limits, NULL,
              distance - STOP_SETBACK + driver_setting(context, VEHICLE_MIN_GAP, occupant->row));
}

// It lets one in whom it can slow down for in comfort.
static void heed_signal(BrakingLimits *limits, const DrivingContext *context, const Occupant *occupant,
                        const Occupant *signaller) {
  double gap = signaller->offset - signaller->length - occupant->offset;
  if (gap > occupant->stride + LEAST_GAP &&
      gap > driver_setting(context, VEHICLE_MIN_GAP, occupant->row) * 0.8 &&
      occupant->speed * occupant->speed - signaller->speed * signaller->speed <
          2 * gap * driver_setting(context, VEHICLE_BRAKING, occupant->row))
    brake_for(limits, signaller, gap);
}

// Returns the limit, lowered in time for a slower link.
static double near_the_end(BrakingLimits *limits, const DrivingContext *context, const Occupant *occupant,
                           const Leader *ahead) {
  const Network *network = context->network;
  const Trip *trip = &context->trips[occupant->row];
  const Lane *lane = network_lane(network, trip->cursor.lane),
             *approach = network_lane(network, route_cursor_approach(network, trip->cursor));
  double distance = lane->length - occupant->offset + (approach == lane ? 0 : approach->length);
  uint32_t signaller = context->occupancy->lanes[trip->cursor.lane].signaller;
  if (signaller) heed_signal(limits, context, occupant, &context->occupancy->extras.items[signaller - 1]);
  if (ahead->bar < INFINITY)
    heed_line(limits, context, occupant, ahead->bar,
              ahead->bar < permits_horizon(context, occupant) ? LINE_SHUT : LINE_PENDING);
  if (trip->cursor.next_road != NO_ROAD && (approach->is_guarded || trip->cursor.link == NO_LANE))
    heed_line(limits, context, occupant, distance,
              permits_update(context, occupant, ahead->leader, distance));
  if (trip->cursor.link == NO_LANE) return lane->limit;
  double next = network_lane(network, trip->cursor.link)->limit;
  return next < lane->limit
             ? lesser_of(lane->limit, sqrt(next * next + distance * driver_setting(context, VEHICLE_BRAKING,
                                                                                   occupant->row)))
             : lane->limit;
}

// One that changes lanes is seen on the new one only in the next step. Until then it keeps behind its old
// leader, who may be changing too, and on its road.
static uint32_t finish_change(BrakingLimits *limits, const DrivingContext *context, const Occupant *occupant,
                              uint32_t next) {
  const Occupant *leader = occupancy_from(context->occupancy, occupant->lane, next);
  double end = leader ? leader->offset - leader->length - LEAST_GAP : INFINITY;
  limits->room = lesser_of(
      limits->room, lesser_of(end, network_lane(context->network, occupant->lane)->length - LEAST_SETBACK) -
                        occupant->offset);
  return occupancy_seek(context->occupancy, context->trips[occupant->row].cursor.lane, occupant->offset);
}

static void look(const DrivingContext *context, uint32_t index, const float *hazards, Following *batch,
                 size_t i) {
  const Occupant *occupant = &context->occupancy->occupants.items[index];
  roadway_prefetch(context, occupant, VEHICLE_BRAKING + 1);
  const Trip *trip = &context->trips[occupant->row];
  const Lane *lane = network_lane(context->network, trip->cursor.lane);
  BrakingLimits limits = {{NULL, INFINITY}, occupant->stride};
  uint32_t next =
      trip->cursor.lane == occupant->lane ? index + 1 : finish_change(&limits, context, occupant, index + 1);
  Leader ahead = leader_ahead(context, occupant->id, &trip->cursor, occupant->offset, next);
  double limit = lane->length - occupant->offset < context->network->sight
                     ? near_the_end(&limits, context, occupant, &ahead)
                     : lane->limit;
  if (hazards) {
    brake_for(&limits, NULL, hazards[occupant->row]);
    limits.room = lesser_of(limits.room, hazards[occupant->row] - LEAST_GAP);
  }
  drivers_set(&batch->drivers, i, context, occupant, roadway_desired_speed(context, occupant->row, limit));
  others_set(&batch->leaders, i, ahead.leader);
  others_set(&batch->obstacles, i, limits.obstacle);
  batch->room[i] = (float)lesser_of(limits.room, ahead.leader.gap - LEAST_GAP);
}

static void move(const DrivingContext *context, Row row, const Following *batch, size_t i,
                 Detections *detections) {
  Trip *trip = &context->trips[row];
  const Lane *lane = network_lane(context->network, trip->cursor.lane);
  double from = trip->offset;
  trip->offset += batch->move[i];
  trip->travelled += batch->move[i];
  trip->speed = batch->speed[i];
  trip->gap = batch->leaders.gap[i];
  trip->stride = roadway_stride(context, trip->speed, batch->drivers.acceleration[i]);
  if (trip->offset > lane->length || context->network->roads.items[lane->road].has_detector)
    progress_follow_through(context, row, from, detections);
}

void following_move(const DrivingContext *context, const float *hazards, Detections *detections) {
  const Occupants *occupants = &context->occupancy->occupants;
  Following batch = {0};
  Row rows[DRIVERS];
  for (uint32_t index = 0; index < occupants->count;) {
    size_t count = 0;
    for (; index < occupants->count && count < DRIVERS; index++)
      if ((rows[count] = occupants->items[index].row) < context->owned)
        look(context, index, hazards, &batch, count++);
    KERNEL_CALL(drivers_follow, &batch, (float)context->model->dt, count);
    for (size_t i = 0; i < count; i++) move(context, rows[i], &batch, i, detections);
  }
}
