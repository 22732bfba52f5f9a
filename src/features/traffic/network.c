// Builds a network of roads, lanes and links, and says when its lights are green.
#include "features/traffic/network.h"

#include "features/traffic/conflicts.h"

#include <assert.h>
#include <string.h>

// A lane is at most this much longer on the ground than by its offsets, so that near on a road is near.
static const double most_stretch = 1.25;
static const double shortest_road = 0.1, seconds_in_sight = 8, least_sight = 60;

void network_add_road(Network *network, const char *name, uint32_t junction, int priority) {
  const char *last = network->roads.count ? network->roads.items[network->roads.count - 1].name : NULL;
  if (!last || strcmp(last, name) != 0) last = arena_adopt(&network->names, memory_printf("%s", name));
  LIST_PUSH(network->roads, (Road){.name = last,
                                   .lanes = {(uint32_t)network->lanes.count, 0},
                                   .junction = junction,
                                   .priority = priority});
}

static void begin_path(Network *network, Lane *lane, Vec2 point) {
  lane->bends = (Slice){(uint32_t)network->bends.count, 1};
  LIST_PUSH(network->bends, (Bend){point, {1, 0}, 0, 1});
}

static void extend_path(Network *network, Lane *lane, Vec2 point) {
  Bend *last = &network->bends.items[network->bends.count - 1];
  double length = vec2_distance(last->at, point);
  if (length < 1e-6) return;
  Vec2 heading = last->heading = vec2_unit(vec2_sub(point, last->at));
  lane->length += length;
  lane->bends.count++;
  LIST_PUSH(network->bends, (Bend){point, heading, lane->length, 1});
}

void network_add_lane(Network *network, const Vec2 *path, size_t count, double limit) {
  assert(network->roads.count > 0 && network->links.count == 0 && count >= 2);
  Lane lane = {.limit = limit, .road = (uint32_t)network->roads.count - 1, .from = NO_LANE, .to = NO_LANE};
  begin_path(network, &lane, path[0]);
  for (size_t i = 1; i < count; i++) extend_path(network, &lane, path[i]);
  network->roads.items[lane.road].lanes.count++;
  LIST_PUSH(network->lanes, lane);
}

void network_set_length(Network *network, double length) {
  Slice slice = network->roads.items[network->roads.count - 1].lanes;
  Lane *lanes = network->lanes.items + slice.first;
  double mean = 0, least = shortest_road;
  for (uint32_t i = 0; i < slice.count; i++) {
    mean += lanes[i].length / slice.count;
    least = fmax(least, lanes[i].length / most_stretch);
  }
  length = fmax(length > 0 ? length : mean, least);
  for (Lane *lane = lanes; lane < lanes + slice.count; lane++) {
    for (uint32_t i = 0; lane->length > 0 && i < lane->bends.count; i++) {
      Bend *bend = &network->bends.items[lane->bends.first + i];
      bend->stretch = lane->length / length;
      bend->offset /= bend->stretch;
    }
    lane->length = length;
  }
}

void network_add_link(Network *network, Lane link, const Vec2 *path, size_t count) {
  link.road = network_lane(network, link.from)->road;
  begin_path(network, &link, network_last_bend(network, link.from)->at);
  for (size_t i = 0; i < count; i++) extend_path(network, &link, path[i]);
  extend_path(network, &link, network->bends.items[network_lane(network, link.to)->bends.first].at);
  LIST_PUSH(network->links, link);
}

static int by_ends(const void *first, const void *second) {
  const Lane *a = first, *b = second;
  if (a->from != b->from) return a->from < b->from ? -1 : 1;
  if (a->to != b->to) return a->to < b->to ? -1 : 1;
  return (a->bends.first > b->bends.first) - (a->bends.first < b->bends.first);
}

static void adopt_links(Network *network) {
  if (network->links.count > 1) qsort(network->links.items, network->links.count, sizeof(Lane), by_ends);
  for (size_t i = 0; i < network->links.count; i++) {
    Lane link = network->links.items[i];
    Slice *links = &network->lanes.items[link.from].links;
    if (links->count++ == 0) links->first = (uint32_t)network->lanes.count;
    LIST_PUSH(network->lanes, link);
  }
  free(network->links.items);
  network->links.items = NULL;
}

// Makes room for as many as the slice has counted, and empties it.
static void make_room(Network *network, Slice *slice) {
  size_t first = network->related.count;
  LIST_RESIZE(network->related, first + slice->count);
  *slice = (Slice){(uint32_t)first, 0};
}

static void relate(Network *network, Slice *slice, uint32_t item) {
  uint32_t *items = network->related.items + slice->first;
  for (uint32_t i = 0; i < slice->count; i++)
    if (items[i] == item) return;
  items[slice->count++] = item;
}

static void relate_all(Network *network, uint32_t first_link) {
  Lane *lanes = network->lanes.items;
  Road *roads = network->roads.items;
  for (uint32_t link = first_link; link < network->lanes.count; link++) {
    lanes[lanes[link].to].feeders.count++;
    roads[lanes[link].road].exits.count++;
    roads[lanes[lanes[link].to].road].entries.count++;
  }
  for (uint32_t lane = 0; lane < first_link; lane++) make_room(network, &lanes[lane].feeders);
  for (size_t road = 0; road < network->roads.count; road++) {
    make_room(network, &roads[road].exits);
    make_room(network, &roads[road].entries);
  }
  for (uint32_t link = first_link; link < network->lanes.count; link++) {
    Lane *to = &lanes[lanes[link].to];
    relate(network, &to->feeders, link);
    relate(network, &roads[lanes[link].road].exits, to->road);
    relate(network, &roads[to->road].entries, lanes[link].road);
  }
}

static Vec2 point_on(const Network *network, uint32_t lane, uint32_t *bend, double offset) {
  *bend = network_seek_bend(network, lane, *bend, offset);
  return bend_point(&network->bends.items[network_lane(network, lane)->bends.first + *bend], offset);
}

// The greatest distance between points of two lanes that have the same offset, at the bends of the first.
static double spread_of(const Network *network, uint32_t lane, uint32_t other) {
  Slice bends = network_lane(network, lane)->bends;
  double spread = 0;
  for (uint32_t i = bends.first, bend = 0; i < bends.first + bends.count; i++)
    spread = fmax(spread, vec2_distance(network->bends.items[i].at,
                                        point_on(network, other, &bend, network->bends.items[i].offset)));
  return spread;
}

static double width_of(const Network *network, const Road *road) {
  double width = 0;
  for (uint32_t lane = road->lanes.first + 1; lane < road->lanes.first + road->lanes.count; lane++)
    width += fmax(spread_of(network, lane, lane - 1), spread_of(network, lane - 1, lane));
  return width;
}

// A driver within sight of a junction looks as far again along its other roads.
static void summarise(Network *network) {
  double fastest = 0, longest_link = 0, widest = 0;
  for (const Lane *lane = network->lanes.items; lane < network->lanes.items + network->lanes.count; lane++) {
    fastest = fmax(fastest, lane->limit);
    if (lane_is_link(lane)) longest_link = fmax(longest_link, lane->length);
  }
  for (size_t road = 0; road < network->roads.count; road++)
    widest = fmax(widest, width_of(network, &network->roads.items[road]));
  network->bounds = bounds_empty();
  for (const Bend *bend = network->bends.items; bend < network->bends.items + network->bends.count; bend++)
    network->bounds = bounds_include(network->bounds, vec(bend->at.x, bend->at.y, 0));
  network->sight = fmax(seconds_in_sight * fastest, least_sight);
  network->reach =
      2 * most_stretch * (network->sight + LONGEST_VEHICLE) + 2 * longest_link + 2 * widest + LANE_WIDTH;
}

uint32_t network_finish(Network *network) {
  network->first_link = (uint32_t)network->lanes.count;
  adopt_links(network);
  relate_all(network, network->first_link);
  summarise(network);
  return conflicts_find(network);
}

void network_free(Network *network) {
  void *lists[] = {network->roads.items, network->lanes.items,  network->links.items,
                   network->bends.items, network->greens.items, network->related.items};
  for (size_t i = 0; i < LENGTH(lists); i++) free(lists[i]);
  arena_free(&network->names);
}

Slice network_find_roads(const Network *network, const char *name) {
  Slice found = {0};
  for (uint32_t road = 0; road < network->roads.count; road++)
    if (strcmp(network->roads.items[road].name, name) == 0 && found.count++ == 0) found.first = road;
  return found;
}

bool network_is_green(const Network *network, uint32_t link, double time) {
  const Light *light = &network_lane(network, link)->light;
  if (light->cycle == 0) return true;
  double moment = time - light->offset - light->cycle * floor((time - light->offset) / light->cycle);
  for (uint32_t i = 0; i < light->greens.count; i++) {
    Green green = network->greens.items[light->greens.first + i];
    if (moment >= green.from && moment < green.until) return true;
  }
  return false;
}
