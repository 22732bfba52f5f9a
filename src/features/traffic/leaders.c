// Finds the vehicles ahead of a point on a lane, and behind it.
#include "features/traffic/leaders.h"

enum { MAX_LANES_BEHIND = 8 };

// `start` is the distance to where the spot's lane begins.
static void consider(VehicleGap *nearest, const Occupant *occupant, double start) {
  double gap = occupant ? start + (occupant->offset - occupant->length) : INFINITY;
  if (gap < nearest->gap) *nearest = (VehicleGap){occupant, gap};
}

// Links that leave one lane begin on the same ground, so those on any of them follow one another.
static void consider_links(const DrivingContext *context, VehicleGap *nearest, const Lane *lane,
                           uint32_t except, double start) {
  const Occupancy *occupancy = context->occupancy;
  for (uint32_t link = lane->links.first; link < lane->links.first + lane->links.count; link++)
    if (link != except)
      consider(nearest, occupancy_from(occupancy, link, occupancy_seek(occupancy, link, -start)), start);
}

Leader leader_beyond(const DrivingContext *context, uint64_t id, RouteCursor cursor, double offset,
                     uint32_t next) {
  const Network *network = context->network;
  const Lane *lane = network_lane(network, cursor.lane);
  Leader ahead = {{NULL, network->sight}, INFINITY};
  consider(&ahead.leader, occupancy_from(context->occupancy, cursor.lane, next), -offset);
  if (lane_is_link(lane))
    consider_links(context, &ahead.leader, network_lane(network, lane->from), cursor.lane, -offset);
  bool is_approach = true;
  double start = lane->length - offset;
  while (start < ahead.leader.gap) {
    if (lane_is_link(lane)) {
      lane = network_lane(network, cursor.lane = lane->to);
      consider(&ahead.leader, occupancy_last(context->occupancy, cursor.lane), start);
      start += lane->length;
      continue;
    }
    if (!is_approach) route_cursor_plan(context->model, id, &cursor);
    if (!is_approach && cursor.next_road != NO_ROAD && (lane->is_guarded || cursor.link == NO_LANE))
      ahead.bar = start;
    if (cursor.link == NO_LANE || ahead.bar < INFINITY) break;
    consider_links(context, &ahead.leader, lane, NO_LANE, start);
    lane = network_lane(network, cursor.lane = cursor.link);
    start += lane->length;
    cursor.turns++;
    is_approach = false;
  }
  if (!ahead.leader.occupant) ahead.leader.gap = INFINITY;
  return ahead;
}

static bool consider_follower(const DrivingContext *context, const Occupant *occupant, double rear,
                              VehicleGap *follower) {
  double gap = rear - occupant->offset;
  if (gap < context->network->sight / 2 &&
      (!follower->occupant || gap * (follower->occupant->speed + 1) < follower->gap * (occupant->speed + 1)))
    *follower = (VehicleGap){occupant, gap};
  return gap > occupant->stride + LEAST_GAP;
}

// `rear` is measured from the start of the lane, which is empty behind it.
static bool look_upstream(const DrivingContext *context, const Lane *lane, double rear, int depth,
                          VehicleGap *follower) {
  const Network *network = context->network;
  if (rear > network->sight / 2) return true;
  if (depth == MAX_LANES_BEHIND) return rear > network->sight / 4 + LEAST_GAP;
  bool is_clear = true;
  for (uint32_t i = 0; is_clear && i < (lane_is_link(lane) ? 1 : lane->feeders.count); i++) {
    uint32_t before = lane_is_link(lane) ? lane->from : network->related.items[lane->feeders.first + i];
    Slice occupants = context->occupancy->lanes[before].occupants;
    double farther = rear + network_lane(network, before)->length;
    is_clear = occupants.count > 0
                   ? consider_follower(
                         context, &context->occupancy->occupants.items[occupants.first + occupants.count - 1],
                         farther, follower)
                   : look_upstream(context, network_lane(network, before), farther, depth + 1, follower);
  }
  return is_clear;
}

bool follower_behind(const DrivingContext *context, uint32_t lane, double rear, uint32_t next,
                     VehicleGap *follower) {
  *follower = (VehicleGap){NULL, INFINITY};
  if (next > context->occupancy->lanes[lane].occupants.first)
    return consider_follower(context, &context->occupancy->occupants.items[next - 1], rear, follower);
  return look_upstream(context, network_lane(context->network, lane), rear, 0, follower);
}
