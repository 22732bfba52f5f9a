// Finds the links of each junction that cross or merge.
#include "features/traffic/conflicts.h"

static const double vehicle_width = 2;

typedef struct {
  uint32_t junction, link;
} JunctionLink;

static bool is_near(Vec2 point, const Bend *piece) {
  double length = piece[1].offset - piece->offset,
         along = vec2_dot(vec2_sub(point, piece->at), piece->heading);
  Vec2 gap =
      vec2_sub(point, vec2_add_scaled(piece->at, piece->heading, lesser_of(greater_of(along, 0), length)));
  return vec2_dot(gap, gap) < vehicle_width * vehicle_width;
}

static bool straddles(const Bend *piece, const Bend *line) {
  return (vec2_cross(line->heading, vec2_sub(piece[0].at, line->at)) > 0) !=
         (vec2_cross(line->heading, vec2_sub(piece[1].at, line->at)) > 0);
}

static bool paths_meet(const Network *network, Slice first, Slice second) {
  const Bend *firsts = network->bends.items + first.first, *seconds = network->bends.items + second.first;
  for (const Bend *a = firsts; a + 1 < firsts + first.count; a++)
    for (const Bend *b = seconds; b + 1 < seconds + second.count; b++)
      if ((straddles(a, b) && straddles(b, a)) || is_near(a[0].at, b) || is_near(a[1].at, b) ||
          is_near(b[0].at, a) || is_near(b[1].at, a))
        return true;
  return false;
}

// Links that leave one lane take turns by themselves.
static void find_foes(Network *network, const JunctionLink *members, size_t count) {
  static bool are_foes[MAX_LINKS_IN_A_JUNCTION][MAX_LINKS_IN_A_JUNCTION];
  for (size_t i = 0; i < count; i++)
    for (size_t k = 0; k <= i; k++) {
      const Lane *a = network_lane(network, members[i].link), *b = network_lane(network, members[k].link);
      are_foes[i][k] = are_foes[k][i] =
          a->from != b->from && (a->to == b->to || paths_meet(network, a->bends, b->bends));
    }
  for (size_t i = 0; i < count; i++) {
    Lane *link = &network->lanes.items[members[i].link];
    link->foes.first = (uint32_t)network->related.count;
    link->may_queue = link->light.cycle == 0;
    for (size_t k = 0; k < count; k++) {
      if (!are_foes[i][k]) continue;
      LIST_PUSH(network->related, members[k].link);
      const Lane *foe = network_lane(network, members[k].link);
      link->may_queue &= foe->rank < link->rank &&
                         network_lane(network, foe->to)->road == network_lane(network, link->to)->road;
      link->is_minor |= link->light.cycle == 0 && foe->rank > link->rank;
    }
    link->foes.count = (uint32_t)network->related.count - link->foes.first;
    network->lanes.items[link->from].is_guarded |= link->foes.count > 0 || link->light.cycle > 0;
  }
}

static bool enters_short_lane(const Network *network, const Lane *link) {
  return network_lane(network, link->to)->length < LONGEST_VEHICLE + STOP_SETBACK;
}

// `members` are in the order of their junctions.
static void find_twins(Network *network, const JunctionLink *members, size_t count, JunctionLink member) {
  Lane *link = &network->lanes.items[member.link];
  uint32_t beyond = network_road_of(network, link->to)->junction;
  size_t first = 0;
  for (size_t end = count; first < end;) {
    size_t middle = (first + end) / 2;
    if (members[middle].junction < beyond)
      first = middle + 1;
    else
      end = middle;
  }
  link->twins.first = (uint32_t)network->related.count;
  for (; beyond != member.junction && first < count && members[first].junction == beyond; first++) {
    const Lane *other = network_lane(network, members[first].link);
    if (enters_short_lane(network, other) && network_road_of(network, other->to)->junction == member.junction)
      LIST_PUSH(network->related, members[first].link);
  }
  link->twins.count = (uint32_t)network->related.count - link->twins.first;
  network->lanes.items[link->from].is_guarded |= link->twins.count > 0;
}

static int by_junction(const void *first, const void *second) {
  const JunctionLink *a = first, *b = second;
  if (a->junction != b->junction) return a->junction < b->junction ? -1 : 1;
  return (a->link > b->link) - (a->link < b->link);
}

uint32_t conflicts_find(Network *network) {
  uint32_t first_link = network->first_link;
  size_t count = network->lanes.count - first_link;
  JunctionLink *members = NEW(JunctionLink, count);
  for (uint32_t i = 0; i < count; i++)
    members[i] = (JunctionLink){network_road_of(network, first_link + i)->junction, first_link + i};
  qsort(members, count, sizeof *members, by_junction);
  uint32_t crowded = NO_ROAD;
  for (size_t first = 0, end = 0; first < count; first = end) {
    while (end < count && members[end].junction == members[first].junction) end++;
    if (end - first > MAX_LINKS_IN_A_JUNCTION)
      crowded = network_lane(network, members[first].link)->road;
    else
      find_foes(network, members + first, end - first);
  }
  for (size_t i = 0; i < count && crowded == NO_ROAD; i++)
    if (enters_short_lane(network, network_lane(network, members[i].link)))
      find_twins(network, members, count, members[i]);
  free(members);
  return crowded;
}
