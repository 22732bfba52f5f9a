// Turns SUMO's edges into roads, and its connections into links.
#include "features/traffic/sumo_import.h"

#include "formats/sumo_net.h"

#include <assert.h>

static_assert((int)MAX_SUMO_LANES_ON_AN_EDGE <= (int)MAX_LANES_ON_A_ROAD &&
                  (int)MAX_SUMO_LANES <= (int)MAX_NETWORK_LANES,
              "a network holds whatever the reader accepts");

// Above any that the priority of a road gives.
enum { MAJOR_RANK = 1 << 20 };

static void add_road(Network *network, const SumoNet *net, const SumoEdge *edge) {
  network_add_road(network, edge->name, edge->junction, edge->priority);
  for (uint32_t i = 0; i < edge->lanes.count; i++) {
    const SumoLane *lane = &net->lanes.items[edge->lanes.first + i];
    network_add_lane(network, net->points.items + lane->shape.first, lane->shape.count, lane->limit);
  }
  network_set_length(network, edge->length);
}

static void add_link(Network *network, const SumoNet *net, const SumoConnection *connection) {
  int priority =
      connection->is_among_equals ? 0 : net->edges.items[net->lanes.items[connection->from].edge].priority;
  SumoLight light = connection->light;
  Lane link = {.from = connection->from,
               .to = connection->to,
               .limit = connection->limit,
               .rank = (connection->is_major ? MAJOR_RANK : 0) + 2 * priority + !connection->turns_left,
               .light = {light.cycle, light.offset, {light.greens.first, light.greens.count}}};
  network_add_link(network, link, net->points.items + connection->shape.first, connection->shape.count);
}

bool sumo_import(Network *network, const char *path, Error *error) {
  SumoNet net;
  bool good = sumo_net_read(&net, path, error);
  for (size_t i = 0; good && i < net.edges.count; i++) add_road(network, &net, &net.edges.items[i]);
  for (size_t i = 0; good && i < net.greens.count; i++)
    LIST_PUSH(network->greens, (Green){net.greens.items[i].from, net.greens.items[i].until});
  for (size_t i = 0; good && i < net.connections.count; i++)
    add_link(network, &net, &net.connections.items[i]);
  sumo_net_free(&net);
  return good;
}
