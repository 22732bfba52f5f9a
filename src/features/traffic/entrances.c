// Inserts waiting vehicles where their roads have room.
#include "features/traffic/entrances.h"

#include "features/traffic/leaders.h"

// A vehicle that entered much more slowly than the traffic would hold up all behind it.
static const double least_share_of_flow = 0.85;

typedef struct {
  double safety_time, min_gap, acceleration, braking;
} DriverParameters;

// The speed at which this is the gap that IDM wants.
static double speed_for_gap(DriverParameters driver, double gap, double their_speed) {
  double caution = 0.5 / sqrt(driver.acceleration * driver.braking),
         slope = driver.safety_time - their_speed * caution;
  return (sqrt(slope * slope + 4 * caution * (gap - driver.min_gap)) - slope) / (2 * caution);
}

// Negative if it cannot enter on this lane.
static double entry_speed(const DrivingContext *context, Row row, RouteCursor cursor, double length,
                          double *gap) {
  const Lane *lane = network_lane(context->network, cursor.lane);
  DriverParameters driver = {
      driver_setting(context, VEHICLE_SAFETY_TIME, row), driver_setting(context, VEHICLE_MIN_GAP, row),
      driver_setting(context, VEHICLE_ACCELERATION, row), driver_setting(context, VEHICLE_BRAKING, row)};
  uint32_t first = context->occupancy->lanes[cursor.lane].occupants.first;
  VehicleGap leader = leader_ahead(context, context->ids[row], &cursor, length, first).leader, follower;
  *gap = leader.gap;
  if (leader.gap < driver.min_gap || !follower_behind(context, cursor.lane, 0, first, &follower)) return -1;
  double desired = roadway_desired_speed(context, row, lane->limit);
  if (lane->is_guarded || route_cursor_is_stranded(cursor))
    desired = fmin(desired, sqrt(driver.braking * (lane->length - length)));
  double speed =
      leader.occupant ? fmin(desired, speed_for_gap(driver, leader.gap, leader.occupant->speed)) : desired;
  if (leader.occupant && speed < least_share_of_flow * fmin(desired, leader.occupant->speed)) return -1;
  return !follower.occupant ||
                 speed_for_gap(driver, fmax(follower.gap, driver.min_gap), speed) >= follower.occupant->speed
             ? speed
             : -1;
}

// On the lane with the longest gap, and of equals that nearest the kerb.
static void admit(const DrivingContext *context, Row row, Detections *detections) {
  Trip *trip = &context->trips[row];
  Slice lanes = network_road_of(context->network, trip->cursor.lane)->lanes;
  RouteCursor planned = trip->cursor;
  route_cursor_plan(context->model, context->ids[row], &planned);
  float length = (float)driver_setting(context, VEHICLE_LENGTH, row);
  for (uint32_t lane = lanes.first; lane < lanes.first + lanes.count; lane++) {
    RouteCursor cursor = route_cursor_shifted(context->network, planned, lane);
    double gap, speed = entry_speed(context, row, cursor, length, &gap);
    if (speed < 0 || (trip->state == TRIP_DRIVING && (float)gap <= trip->gap)) continue;
    trip->state = TRIP_DRIVING;
    trip->cursor = cursor;
    trip->gap = (float)gap;
    trip->speed = (float)speed;
  }
  if (trip->state != TRIP_DRIVING) return;
  trip->offset = trip->length = length;
  trip->began = context->step;
  trip->stride = roadway_stride(context, trip->speed, driver_setting(context, VEHICLE_ACCELERATION, row));
  progress_detect(context, row, trip->cursor.lane, 0, length, detections);
}

void entrances_admit(const DrivingContext *context, Detections *detections) {
  const Occupancy *occupancy = context->occupancy;
  for (size_t i = 0; i < occupancy->entrances.count; i++) {
    Row row = occupancy->lanes[occupancy->entrances.items[i]].waiter - 1;
    if (row < context->owned) admit(context, row, detections);
  }
}
