#include "features/traffic/leaders.h"

enum { MOST_LANES_BEHIND = 8 };

// `start` is the distance to where the spot's lane begins.
static void consider(Sighting *nearest, const Spot *spot, double start) {
  double gap = spot ? start + (spot->offset - spot->length) : INFINITY;
  if (gap < nearest->gap) *nearest = (Sighting){spot, gap};
}

// Links that leave one lane begin on the same ground, so those on any of them follow one another.
static void consider_links(const Roadway *roadway, Sighting *nearest, const Lane *lane, uint32_t except,
                           double start) {
  const Occupancy *occupancy = roadway->occupancy;
  for (uint32_t link = lane->links.first; link < lane->links.first + lane->links.count; link++)
    if (link != except)
      consider(nearest, occupancy_from(occupancy, link, occupancy_seek(occupancy, link, -start)), start);
}

Outlook outlook_beyond(const Roadway *roadway, uint64_t id, Bearing bearing, double offset, uint32_t next) {
  const Network *network = roadway->network;
  const Lane *lane = network_lane(network, bearing.lane);
  Outlook outlook = {{NULL, network->sight}, INFINITY};
  consider(&outlook.leader, occupancy_from(roadway->occupancy, bearing.lane, next), -offset);
  if (lane_is_link(lane))
    consider_links(roadway, &outlook.leader, network_lane(network, lane->from), bearing.lane, -offset);
  bool is_approach = true;
  double start = lane->length - offset;
  while (start < outlook.leader.gap) {
    if (lane_is_link(lane)) {
      lane = network_lane(network, bearing.lane = lane->to);
      consider(&outlook.leader, occupancy_last(roadway->occupancy, bearing.lane), start);
      start += lane->length;
      continue;
    }
    if (!is_approach) bearing_plan(roadway->model, id, &bearing);
    if (!is_approach && bearing.next_road != NO_ROAD && (lane->is_guarded || bearing.link == NO_LANE))
      outlook.bar = start;
    if (bearing.link == NO_LANE || outlook.bar < INFINITY) break;
    consider_links(roadway, &outlook.leader, lane, NO_LANE, start);
    lane = network_lane(network, bearing.lane = bearing.link);
    start += lane->length;
    bearing.turns++;
    is_approach = false;
  }
  if (!outlook.leader.spot) outlook.leader.gap = INFINITY;
  return outlook;
}

static bool consider_follower(const Roadway *roadway, const Spot *spot, double rear, Sighting *follower) {
  double gap = rear - spot->offset;
  if (gap < roadway->network->sight / 2 &&
      (!follower->spot || gap * (follower->spot->speed + 1) < follower->gap * (spot->speed + 1)))
    *follower = (Sighting){spot, gap};
  return gap > spot->stride + LEAST_GAP;
}

// `rear` is measured from the start of the lane, which is empty behind it.
static bool look_upstream(const Roadway *roadway, const Lane *lane, double rear, int depth,
                          Sighting *follower) {
  const Network *network = roadway->network;
  if (rear > network->sight / 2) return true;
  if (depth == MOST_LANES_BEHIND) return rear > network->sight / 4 + LEAST_GAP;
  bool is_clear = true;
  for (uint32_t i = 0; is_clear && i < (lane_is_link(lane) ? 1 : lane->feeders.count); i++) {
    uint32_t before = lane_is_link(lane) ? lane->from : network->related.items[lane->feeders.first + i];
    Slice spots = roadway->occupancy->lanes[before].spots;
    double farther = rear + network_lane(network, before)->length;
    is_clear =
        spots.count > 0
            ? consider_follower(roadway, &roadway->occupancy->spots.items[spots.first + spots.count - 1],
                                farther, follower)
            : look_upstream(roadway, network_lane(network, before), farther, depth + 1, follower);
  }
  return is_clear;
}

bool outlook_behind(const Roadway *roadway, uint32_t lane, double rear, uint32_t next, Sighting *follower) {
  *follower = (Sighting){NULL, INFINITY};
  if (next > roadway->occupancy->lanes[lane].spots.first)
    return consider_follower(roadway, &roadway->occupancy->spots.items[next - 1], rear, follower);
  return look_upstream(roadway, network_lane(roadway->network, lane), rear, 0, follower);
}
