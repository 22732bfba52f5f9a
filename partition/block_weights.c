// Halves the box into blocks, and sums the work in each across the ranks.
#include "partition/block_weights.h"

#include "partition/sparse_exchange.h"

// A block that is this many times too heavy is halved even if it is thin, until it is this many times too
// thin.
enum { BLOCKS_PER_PART = 100, FAR_TOO_HEAVY = 4, FAR_TOO_THIN = 64 };

// What one rank has in a block, or else what all have.
typedef struct {
  Position corner;
  uint64_t work, rows;
  uint32_t node;       // in the tree of the rank that sent it
  int16_t depth, tier; // the tiers before this one have left a block above it whole
} Weight;

typedef struct {
  const Decomposition *current;
  Workload load;
  double thinnest;
  int tiers;
  uint64_t heaviest[MAX_TIERS]; // of a block that stays whole
  Comm *comm;
  Weights *own;
  BlockList blocks;     // of `own`, by node
  LIST(int) tier_of;    // by node
  uint32_t *node_of;    // by row
  SparseExchange level; // the weights of the blocks that were made last
} Weighing;

static void weights_init(Weights *weights, const Box *box) {
  *weights = (Weights){0};
  decomposition_init(&weights->tree, box);
  LIST_PUSH(weights->work, 0);
}

void weights_free(Weights *weights) {
  decomposition_free(&weights->tree);
  free(weights->work.items);
  for (int tier = 0; tier < MAX_TIERS; tier++) free(weights->sums[tier].items);
}

static void cover_new_blocks(Weights *weights) {
  while (weights->work.count < weights->tree.nodes.count) LIST_PUSH(weights->work, 0);
}

static bool needs_halving(const Weighing *weighing, const Weight *total, uint64_t heaviest) {
  const Decomposition *tree = &weighing->own->tree;
  if (total->rows < 2 || total->work <= heaviest || total->depth == tree->levels) return false;
  double half = ldexp(tree->box->quantum.at[tree->axis[total->depth]], tree->bit[total->depth]);
  return half >= weighing->thinnest ||
         (total->work > FAR_TOO_HEAVY * heaviest && FAR_TOO_THIN * half >= weighing->thinnest);
}

// The first tier that needs the block halved, or else the number of tiers.
static int halving_tier(const Weighing *weighing, const Weight *total) {
  int tier = total->tier;
  while (tier < weighing->tiers && !needs_halving(weighing, total, weighing->heaviest[tier])) tier++;
  return tier;
}

// The rank that adds up a block. That is mostly the one that has its rows, or a neighbour; but at the start
// rank 0 owns everything.
static int home_of(const Weighing *weighing, const Block *block) {
  if (decomposition_is_halved(weighing->current, 0))
    return decomposition_owner(weighing->current, block_corner(block));
  return sparse_home_rank(weighing->comm, map_hash(block->low[0] | (uint64_t)block->low[1] << 32) |
                                              (uint64_t)block->low[2] << 32);
}

// Moves the rows into the blocks from `first` on, which are new, and sends what each of those holds.
static void weigh_new_blocks(Weighing *weighing, size_t first) {
  Weights *own = weighing->own;
  const Block *blocks = weighing->blocks.items;
  Workload load = weighing->load;
  size_t count = own->tree.nodes.count - first;
  uint64_t *rows = NEW(uint64_t, count);
  cover_new_blocks(own);
  for (Row row = 0; count > 0 && row < load.count; row++) {
    uint32_t node = weighing->node_of[row];
    if (decomposition_is_halved(&own->tree, node))
      node = weighing->node_of[row] =
          decomposition_half(&own->tree, node, blocks[node].depth, load.positions[row]);
    if (node < first) continue;
    own->work.items[node] += workload_at(load, row);
    rows[node - first]++;
  }
  sparse_free(&weighing->level);
  for (size_t i = first; i < first + count; i++)
    if (rows[i - first] > 0)
      sparse_send(&weighing->level, home_of(weighing, &blocks[i]),
                  &(Weight){block_corner(&blocks[i]), own->work.items[i], rows[i - first], (uint32_t)i,
                            (int16_t)blocks[i].depth, (int16_t)weighing->tier_of.items[i]});
  free(rows);
}

// Replaces each weight that has come by its block's total. Returns whether any block needs halving.
static bool add_up(Weighing *weighing) {
  Weight *weights = (Weight *)weighing->level.bytes.items;
  size_t count = sparse_count(&weighing->level);
  Decomposition seen;
  decomposition_init(&seen, weighing->current->box);
  Map first_of = {0};
  uint32_t *first = NEW(uint32_t, count);
  for (size_t i = 0; i < count; i++) {
    first[i] =
        map_add(&first_of, (uint64_t)decomposition_refine(&seen, weights[i].corner, weights[i].depth) + 1,
                (uint32_t)i);
    if (first[i] == i) continue;
    weights[first[i]].work += weights[i].work;
    weights[first[i]].rows += weights[i].rows;
  }
  bool any = false;
  for (size_t i = 0; i < count; i++) {
    weights[i].work = weights[first[i]].work;
    weights[i].rows = weights[first[i]].rows;
    int halving = halving_tier(weighing, &weights[i]);
    any |= halving < weighing->tiers;
    for (int tier = weights[i].tier; first[i] == i && tier < halving; tier++)
      LIST_PUSH(weighing->own->sums[tier], (BlockWork){weights[i].corner, weights[i].work, weights[i].depth});
  }
  free(first);
  map_free(&first_of);
  decomposition_free(&seen);
  return any;
}

static void refine(Weighing *weighing) {
  Decomposition *tree = &weighing->own->tree;
  LIST_PUSH(weighing->blocks, decomposition_root(tree));
  LIST_PUSH(weighing->tier_of, 0);
  for (size_t first = 0, more = true; more;) {
    weigh_new_blocks(weighing, first);
    sparse_exchange(&weighing->level, weighing->comm);
    more =
        sparse_exchange_with_flags(&weighing->level, add_up(weighing), weighing->comm); // back to the senders
    first = tree->nodes.count;
    for (size_t i = 0; i < sparse_count(&weighing->level); i++) {
      const Weight *total = sparse_record(&weighing->level, i);
      int tier = halving_tier(weighing, total);
      if (tier == weighing->tiers) continue;
      decomposition_halve(tree, total->node);
      for (uint32_t side = 0; side < 2; side++) {
        LIST_PUSH(weighing->blocks,
                  decomposition_half_block(tree, weighing->blocks.items[total->node], side));
        LIST_PUSH(weighing->tier_of, tier);
      }
    }
  }
}

void weighing_carry_out(Weights *weights, const Decomposition *current, Workload load, double thinnest,
                        int tiers, Comm *comm) {
  weights_init(weights, current->box);
  weights->total = comm_total(comm, workload_sum(load));
  Weighing weighing = {.current = current,
                       .load = load,
                       .thinnest = thinnest,
                       .tiers = tiers,
                       .comm = comm,
                       .own = weights,
                       .node_of = NEW(uint32_t, load.count),
                       .level = SPARSE_EXCHANGE_OF(Weight)};
  for (int tier = 0; tier < tiers; tier++)
    weighing.heaviest[tier] = weights_heaviest(weights->total, comm->size, tiers, tier);
  refine(&weighing);
  sparse_free(&weighing.level);
  free(weighing.node_of);
  free(weighing.tier_of.items);
  free(weighing.blocks.items);
}

uint64_t weights_heaviest(uint64_t total, int ranks, int tiers, int tier) {
  int ranks_in_part = tier + 1 < tiers ? rank_groups_find(ranks, tiers, tier + 1, 0).count : 1;
  return total / (BLOCKS_PER_PART * (uint64_t)ranks) * (uint64_t)ranks_in_part;
}
