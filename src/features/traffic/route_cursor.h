// The way that a vehicle takes. It follows from the vehicle's id, so looking ahead and driving on agree.
#pragma once

#include "features/traffic/trip.h"

// Chooses the road after the approach: by the itinerary, or else by lot.
void bearing_plan(const Model *model, uint64_t id, Bearing *bearing);
// Takes another link of the approach, if there is one from which the destination can be reached.
void bearing_divert(const Model *model, uint64_t lot, Bearing *bearing);

static inline uint32_t bearing_approach(const Network *network, Bearing bearing) {
  const Lane *lane = network_lane(network, bearing.lane);
  return lane_is_link(lane) ? lane->to : bearing.lane;
}
// Whether it must change lanes to go on.
static inline bool bearing_is_stranded(Bearing bearing) {
  return bearing.link == NO_LANE && bearing.next_road != NO_ROAD;
}
// On another lane of the same road.
static inline Bearing bearing_shifted(const Network *network, Bearing bearing, uint32_t lane) {
  bearing.lane = lane;
  bearing.link = network_link_to(network, lane, bearing.next_road);
  return bearing;
}
