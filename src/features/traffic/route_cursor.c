// Chooses a vehicle's next road, and the lane that leads there.
#include "features/traffic/route_cursor.h"

#include "base/random.h"
#include "features/traffic/routing.h"

static const double about_turn = -0.9; // the cosine of the change of heading

static bool turns_back(const Network *network, uint32_t lane, uint32_t road) {
  const Lane *next = network_lane(network, network->roads.items[road].lanes.first);
  return vec2_dot(network_last_bend(network, lane)->heading,
                  network->bends.items[next->bends.first].heading) < about_turn;
}

// A vehicle turns back only where there is no other way.
static uint32_t roam(const Model *model, uint64_t id, uint32_t lane, uint32_t turns) {
  const Network *network = &traffic_settings(model)->network;
  Slice exits = network_road_of(network, lane)->exits;
  const uint32_t *roads = network->related.items + exits.first;
  if (exits.count < 2) return exits.count ? roads[0] : NO_ROAD;
  uint64_t drawn = random_word(random_key(model->seed, 0, PURPOSE_ROAD), id, turns), onward = 0;
  for (uint32_t i = 0; i < exits.count; i++) onward += !turns_back(network, lane, roads[i]);
  for (uint64_t i = 0, seen = 0; i < exits.count && onward > 0; i++)
    if (!turns_back(network, lane, roads[i]) && seen++ == drawn % onward) return roads[i];
  return roads[drawn % exits.count];
}

void route_cursor_plan(const Model *model, uint64_t id, RouteCursor *cursor) {
  const Network *network = &traffic_settings(model)->network;
  uint32_t lane = route_cursor_approach(network, *cursor), road = network_lane(network, lane)->road,
           sign = NO_ROAD;
  for (; cursor->stage; cursor->stage++) {
    const RoadStage *stage = &traffic_settings(model)->stages.items[cursor->stage - 1];
    sign = stage->signs[road];
    if (sign != SIGN_ARRIVED || stage->is_last) break;
  }
  cursor->next_road = sign == SIGN_ARRIVED ? NO_ROAD
                      : sign == NO_ROAD    ? roam(model, id, lane, cursor->turns)
                                           : sign;
  cursor->link = network_link_to(network, lane, cursor->next_road);
}

void route_cursor_divert(const Model *model, uint64_t drawn, RouteCursor *cursor) {
  const Network *network = &traffic_settings(model)->network;
  Slice links = network_lane(network, route_cursor_approach(network, *cursor))->links;
  for (uint32_t i = 0; i < links.count; i++) {
    uint32_t link = links.first + (uint32_t)((drawn % links.count + i) % links.count),
             road = network_lane(network, network_lane(network, link)->to)->road;
    if (link == cursor->link ||
        (cursor->stage && traffic_settings(model)->stages.items[cursor->stage - 1].signs[road] == NO_ROAD))
      continue;
    cursor->link = link;
    cursor->next_road = road;
    return;
  }
}
