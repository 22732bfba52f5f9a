// The graphs of Erdos and Renyi, of Watts and Strogatz, and of Barabasi and Albert.
#include "features/links/generators.h"

enum { REWIRING_TRIES = 64 };

static uint64_t links_per_node(const LinkStart *start, bool is_directed) {
  return (uint64_t)start->degree / (is_directed ? 1 : 2);
}

double generator_least_nodes(const LinkStart *start, bool is_directed) {
  return 1 +
         (start->kind == LINKS_SCALE_FREE ? (double)links_per_node(start, is_directed) : ceil(start->degree));
}

// Strictly between 0 and 1.
static double draw_fraction(const GraphGenerator *generator, uint64_t first, uint64_t second) {
  return ((double)(random_word(generator->key, first, second) >> 12) + 0.5) * 0x1p-52;
}

static uint64_t draw_below(const GraphGenerator *generator, uint64_t first, uint64_t second, uint64_t bound) {
  return random_word(generator->key, first, second) % bound;
}

static bool is_listed(const GraphNodes *targets, uint64_t node) {
  bool found = false;
  for (size_t i = 0; i < targets->count; i++) found |= targets->items[i] == node;
  return found;
}

// The gaps between a node's targets are geometric, as Batagelj and Brandes draw them.
static void list_random(const GraphGenerator *generator, uint64_t node, GraphNodes *targets) {
  double chance = generator->start->degree / (double)(generator->nodes - 1),
         candidates = (double)(generator->is_directed ? generator->nodes - 1 : node),
         log_of_miss = chance < 1e-6 ? -chance * (1 + chance / 2) : maths_log(1 - chance), at = -1;
  if (chance == 0) return;
  for (uint64_t draw = 0;; draw++) {
    at += 1 + (chance < 1 ? floor(maths_log(draw_fraction(generator, node, draw)) / log_of_miss) : 0);
    if (at >= candidates) return;
    LIST_PUSH(*targets, (uint64_t)at + ((uint64_t)at >= node));
  }
}

// A shortcut leads beyond the node's neighbours on the ring. Of two nodes, a hash lets only one choose the
// other, so that no link is made twice.
static bool may_rewire(const GraphGenerator *generator, uint64_t node, uint64_t target, uint64_t reach) {
  uint64_t ahead = (target + generator->nodes - node) % generator->nodes;
  if (generator->is_directed) return ahead > reach;
  bool lower_chooses =
      random_scramble(random_scramble(node ^ target) + node + target + generator->key.v[0]) & 1;
  return ahead > reach && generator->nodes - ahead > reach && lower_chooses == (node < target);
}

static void list_small_world(const GraphGenerator *generator, uint64_t node, GraphNodes *targets) {
  uint64_t reach = links_per_node(generator->start, generator->is_directed);
  for (uint64_t ahead = 1; ahead <= reach; ahead++) {
    uint64_t target = (node + ahead) % generator->nodes, draw = ahead * (REWIRING_TRIES + 1);
    bool rewires = draw_fraction(generator, node, draw) < generator->start->rewiring;
    for (uint64_t try = 1; rewires && try <= REWIRING_TRIES; try++) {
      uint64_t chosen = draw_below(generator, node, draw + try, generator->nodes);
      if (!may_rewire(generator, node, chosen, reach) || is_listed(targets, chosen)) continue;
      target = chosen;
      break;
    }
    LIST_PUSH(*targets, target);
  }
}

// Sanders and Schulz, "Scalable generation of scale-free graphs" (2016). An end of an earlier link is drawn.
// The node at a link's first end is known; that at its second is found by repeating that link's own draw.
// The first `each` + 1 nodes are all joined, which counts as `each` ends for every one of them.
static uint64_t draw_by_degree(const GraphGenerator *generator, uint64_t node, uint64_t draw, uint64_t each) {
  uint64_t seed_ends = each * (each + 1);
  for (;;) {
    uint64_t end = draw_below(generator, node, draw, seed_ends + 2 * each * (node - each - 1));
    if (end < seed_ends) return end / each;
    uint64_t link = (end - seed_ends) / 2;
    node = each + 1 + link / each;
    draw = link % each;
    if (end % 2 == 0) return node;
  }
}

static void list_scale_free(const GraphGenerator *generator, uint64_t node, GraphNodes *targets) {
  uint64_t each = links_per_node(generator->start, generator->is_directed);
  for (uint64_t earlier = 0; node <= each && earlier < node; earlier++) LIST_PUSH(*targets, earlier);
  for (uint64_t draw = 0; node > each && targets->count < each; draw++) {
    uint64_t target = draw_by_degree(generator, node, draw, each);
    if (!is_listed(targets, target)) LIST_PUSH(*targets, target);
  }
}

void generator_list_targets(const GraphGenerator *generator, uint64_t node, GraphNodes *targets) {
  targets->count = 0;
  switch (generator->start->kind) {
  case LINKS_RANDOM: list_random(generator, node, targets); break;
  case LINKS_SMALL_WORLD: list_small_world(generator, node, targets); break;
  case LINKS_SCALE_FREE: list_scale_free(generator, node, targets); break;
  case LINKS_FILE: break;
  }
}
