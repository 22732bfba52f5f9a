// Decides which vehicles change lanes.
#include "features/traffic/lane_changes.h"

#include "base/map.h"
#include "features/traffic/drivers.h"

// In m/s². Traffic keeps right, even at a small loss.
static const float gain_to_go_left = 0.4F, gain_to_go_right = -0.2F;
static const double least_safe_braking = 2, braking_at_full_risk = 6;
static const double seconds_between_looks = 2, seconds_for_a_change = 10;

typedef struct {
  const DrivingContext *context;
  int side; // 1 for the left, or -1
  Changing batch;
  const Occupant *occupants[DRIVERS];
  size_t count;
} LaneChanges;

static void decide(LaneChanges *lane_changes) {
  const DrivingContext *context = lane_changes->context;
  KERNEL_CALL(drivers_change, &lane_changes->batch, lane_changes->count);
  for (size_t i = 0; i < lane_changes->count; i++) {
    if (!lane_changes->batch.changes[i]) continue;
    Trip *trip = &context->trips[lane_changes->occupants[i]->row];
    trip->cursor = route_cursor_shifted(context->network, trip->cursor,
                                        trip->cursor.lane + (uint32_t)lane_changes->side);
    trip->bend = trip->asked = trip->stuck = trip->signals[0] = trip->signals[1] = 0;
    trip->permit = PERMIT_NONE;
  }
  lane_changes->count = 0;
}

// The changes to the nearest lane that leads on, positive to the left.
static int changes_needed(const Network *network, RouteCursor cursor) {
  Slice lanes = network_road_of(network, cursor.lane)->lanes;
  for (int changes = 1; route_cursor_is_stranded(cursor) && (uint32_t)changes < lanes.count; changes++)
    for (int side = -1; side <= 1; side += 2) {
      uint32_t lane = cursor.lane + (uint32_t)(side * changes);
      if (lane - lanes.first < lanes.count && network_link_to(network, lane, cursor.next_road) != NO_LANE)
        return side * changes;
    }
  return 0;
}

// The changes that are needed, if the end of the road is near enough to make them.
static int changes_due(const Network *network, RouteCursor cursor, double offset) {
  const Lane *lane = network_lane(network, cursor.lane);
  int changes = changes_needed(network, cursor);
  return lane->length - offset < (abs(changes) + 1) * seconds_for_a_change * lane->limit ? changes : 0;
}

static void consider(LaneChanges *lane_changes, const Occupant *occupant, bool must) {
  const DrivingContext *context = lane_changes->context;
  const Occupancy *occupancy = context->occupancy;
  const Trip *trip = &context->trips[occupant->row];
  double rear = occupant->offset - occupant->length;
  bool meets_entering =
      rear < LONGEST_VEHICLE + LEAST_GAP &&
      occupancy->lanes[network_road_of(context->network, occupant->lane)->lanes.first].waiter;
  if (rear < 0 || meets_entering || trip->permit != PERMIT_NONE) return;
  RouteCursor other =
      route_cursor_shifted(context->network, trip->cursor, occupant->lane + (uint32_t)lane_changes->side);
  if (!must && route_cursor_is_stranded(other) && changes_due(context->network, other, occupant->offset) != 0)
    return;
  uint32_t own = (uint32_t)(occupant - occupancy->occupants.items),
           next = occupancy_seek(occupancy, other.lane, occupant->offset);
  VehicleGap leader = leader_ahead(context, occupant->id, &other, occupant->offset, next).leader,
             followers[2];
  if (leader.gap < LEAST_GAP || !follower_behind(context, other.lane, rear, next, &followers[1])) return;
  follower_behind(context, occupant->lane, rear, own, &followers[0]);
  Changing *batch = &lane_changes->batch;
  size_t i = lane_changes->count++;
  lane_changes->occupants[i] = occupant;
  drivers_set(
      &batch->drivers, i, context, occupant,
      roadway_desired_speed(context, occupant->row, network_lane(context->network, other.lane)->limit));
  others_set(&batch->leaders[0], i,
             leader_ahead(context, occupant->id, &trip->cursor, occupant->offset, own + 1).leader);
  others_set(&batch->leaders[1], i, leader);
  for (int lane = 0; lane < 2; lane++) others_set(&batch->followers[lane], i, followers[lane]);
  batch->length[i] = occupant->length;
  batch->politeness[i] = (float)driver_setting(context, VEHICLE_POLITENESS, occupant->row);
  batch->safe_braking[i] =
      (float)(least_safe_braking + (braking_at_full_risk - least_safe_braking) *
                                       driver_setting(context, VEHICLE_OVERTAKING_RISK, occupant->row));
  batch->threshold[i] = must ? -INFINITY : lane_changes->side > 0 ? gain_to_go_left : gain_to_go_right;
  if (lane_changes->count == DRIVERS) decide(lane_changes);
}

// It signals only within sight of the lane's end, where all who heed signals can see it.
static int signal_if_due(const DrivingContext *context, const Occupant *occupant) {
  const Network *network = context->network;
  Trip *trip = &context->trips[occupant->row];
  int changes = changes_due(network, trip->cursor, occupant->offset);
  if (changes != 0 && network_lane(network, occupant->lane)->length - occupant->offset < network->sight)
    trip->signals[changes > 0] = 1;
  return changes;
}

void overtaking_decide(const DrivingContext *context) {
  const Network *network = context->network;
  const Occupancy *occupancy = context->occupancy;
  LaneChanges lane_changes = {.context = context, .side = context->step % 2 ? -1 : 1};
  // Each driver looks when its id, scrambled and moved on with the steps, passes through this window.
  uint32_t window = (uint32_t)(UINT32_MAX * lesser_of(2 * context->model->dt / seconds_between_looks, 1));
  uint32_t phase = context->step / 2 * window;
  for (const Occupant *occupant = occupancy->occupants.items, *last = occupant + occupancy->occupants.count,
                      *end;
       occupant < last; occupant = end) {
    if (occupant->lane >= network->first_link) break;
    end = occupant + occupancy->lanes[occupant->lane].occupants.count;
    Slice lanes = network_road_of(network, occupant->lane)->lanes;
    bool has_side = occupant->lane + (uint32_t)lane_changes.side - lanes.first < lanes.count;
    for (; lanes.count > 1 && occupant < end; occupant++) {
      roadway_prefetch(context, occupant, VEHICLE_OVERTAKING_RISK + 1);
      if (occupant->row >= context->owned) continue;
      int due = occupant->is_stranded ? signal_if_due(context, occupant) : 0;
      if (due ? due * lane_changes.side > 0 : has_side && map_hash(occupant->id) + phase <= window)
        consider(&lane_changes, occupant, due != 0);
    }
  }
  decide(&lane_changes);
}
