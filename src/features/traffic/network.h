// Roads, their lanes, and the links that join lanes across junctions. Every rank has the whole network.
#pragma once

#include "base/memory.h"
#include "geometry/outline.h"

#define NO_LANE UINT32_MAX
#define NO_ROAD UINT32_MAX
#define LANE_WIDTH 3.2
#define LONGEST_VEHICLE 25.0
// How far short of a line a driver stops.
#define STOP_SETBACK 0.5

enum { MAX_LANES_ON_A_ROAD = 16, MAX_NETWORK_LANES = 20000000, MAX_LINKS_IN_A_JUNCTION = 256 };

// Items of one of the network's lists.
typedef struct {
  uint32_t first, count;
} Slice;

// Where a straight piece of a lane begins. A lane's last bend is its end.
typedef struct {
  Vec2 at, heading;
  double offset, stretch; // the second is metres on the ground for each of the lane's
} Bend;

// In seconds of a light's cycle.
typedef struct {
  double from, until;
} Green;

typedef struct {
  double cycle, offset; // a cycle of 0 is no light
  Slice greens;
} Light;

// A link is a lane too.
typedef struct {
  double length, limit;
  uint32_t road;       // for a link, the one that it leaves
  uint32_t from, to;   // the lanes that a link joins; otherwise NO_LANE
  Slice bends, links;  // the second are lanes, and leave this one
  Slice feeders, foes; // in `related`: the links that enter a lane; those that cross or merge with a link
  Slice twins;         // likewise: for a link into a short lane, the links into short lanes that lead back
  int rank;            // a link gives way to foes of a higher one
  bool is_guarded;     // a vehicle needs leave to go from this lane onto a link
  bool is_minor;       // a link without a light that gives way to some foe
  bool may_queue;      // a link that others only join, and must give way to: a vehicle may stand on it
  Light light;
} Lane;

// Its lanes are numbered from the kerb, and have one length.
typedef struct {
  const char *name; // shared by the roads of a grid
  Slice lanes;
  Slice exits, entries; // in `related`: the roads that follow it, and those that lead to it
  uint32_t junction;    // at its end
  int priority;
  bool has_detector;
} Road;

// All zeros is an empty network.
typedef struct {
  LIST(Road) roads;
  LIST(Lane) lanes, links; // the second are moved to the end of the first when the network is finished
  LIST(Bend) bends;
  LIST(Green) greens;
  LIST(uint32_t) related;
  uint32_t first_link; // among the lanes
  Arena names;
  Bounds bounds;
  double sight; // how far a driver looks
  double reach; // as the crow flies, to the farthest vehicle that can affect one in a step
} Network;

// A road comes before its lanes, and those before any link. A path has two points or more.
void network_add_road(Network *network, const char *name, uint32_t junction, int priority);
void network_add_lane(Network *network, const Vec2 *path, size_t count, double limit);
// After a road's lanes. With 0, the length is their mean.
void network_set_length(Network *network, double length);
// `link` has its `from`, `to`, `limit`, `rank` and `light`. The path is what lies between the two lanes'
// ends.
void network_add_link(Network *network, Lane link, const Vec2 *path, size_t count);
// Returns a road into a junction that has too many links, or NO_ROAD if all is well.
uint32_t network_finish(Network *network);
void network_free(Network *network);

// The roads of this name, which follow one another. There may be none.
Slice network_find_roads(const Network *network, const char *name);

static inline const Lane *network_lane(const Network *network, uint32_t lane) {
  return &network->lanes.items[lane];
}
static inline const Road *network_road_of(const Network *network, uint32_t lane) {
  return &network->roads.items[network->lanes.items[lane].road];
}
static inline double network_road_length(const Network *network, uint32_t road) {
  return network_lane(network, network->roads.items[road].lanes.first)->length;
}
static inline const Bend *network_last_bend(const Network *network, uint32_t lane) {
  Slice bends = network_lane(network, lane)->bends;
  return &network->bends.items[bends.first + bends.count - 1];
}
static inline bool lane_is_link(const Lane *lane) {
  return lane->to != NO_LANE;
}
static inline Vec2 bend_point(const Bend *bend, double offset) {
  return vec2_add_scaled(bend->at, bend->heading, (offset - bend->offset) * bend->stretch);
}
// Goes on from bend `from` of the lane to the one whose piece holds the offset.
static inline uint32_t network_seek_bend(const Network *network, uint32_t lane, uint32_t from,
                                         double offset) {
  Slice bends = network_lane(network, lane)->bends;
  while (from + 2 < bends.count && network->bends.items[bends.first + from + 1].offset < offset) from++;
  return from;
}
// The link from the lane to the road, or NO_LANE. Of several, it is the nearest to the kerb.
static inline uint32_t network_link_to(const Network *network, uint32_t lane, uint32_t road) {
  Slice links = network_lane(network, lane)->links;
  for (uint32_t link = links.first; link < links.first + links.count; link++)
    if (network_lane(network, network_lane(network, link)->to)->road == road) return link;
  return NO_LANE;
}
bool network_is_green(const Network *network, uint32_t link, double time);
