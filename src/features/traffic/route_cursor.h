// Steps along a vehicle's route. The route follows from the vehicle's id, so looking ahead and driving on
// agree.
#pragma once

#include "features/traffic/trip.h"

// Chooses the road after the approach: by the itinerary, or else at random.
void route_cursor_plan(const Model *model, uint64_t id, RouteCursor *cursor);
// Takes another link of the approach, if there is one from which the destination can be reached.
void route_cursor_divert(const Model *model, uint64_t drawn, RouteCursor *cursor);

static inline uint32_t route_cursor_approach(const Network *network, RouteCursor cursor) {
  const Lane *lane = network_lane(network, cursor.lane);
  return lane_is_link(lane) ? lane->to : cursor.lane;
}
// Whether it must change lanes to go on.
static inline bool route_cursor_is_stranded(RouteCursor cursor) {
  return cursor.link == NO_LANE && cursor.next_road != NO_ROAD;
}
// On another lane of the same road.
static inline RouteCursor route_cursor_shifted(const Network *network, RouteCursor cursor, uint32_t lane) {
  cursor.lane = lane;
  cursor.link = network_link_to(network, lane, cursor.next_road);
  return cursor;
}
