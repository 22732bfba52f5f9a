// Halves the box into blocks, and sums the work in each across the ranks.
#include "partition/block_weights.h"

#include "partition/sparse_exchange.h"

// A block that is this many times too heavy is halved even if it is thin, until it is this many times too
// thin.
enum { BLOCKS_PER_RANK = 100, FAR_TOO_HEAVY = 4, FAR_TOO_THIN = 64 };

// What one rank has in a block, or else what all have.
typedef struct {
  Position corner;
  uint64_t work, rows;
  uint32_t node; // in the tree of the rank that sent it
  int depth;
} Weight;

typedef struct {
  const Decomposition *current;
  Workload load;
  double thinnest;
  uint64_t heaviest;
  Comm *comm;
  Weights *own;
  BlockList blocks;     // of `own`, by node
  uint32_t *node_of;    // by row
  SparseExchange level; // the weights of the blocks that were made last
  SparseExchange whole; // for rank 0: those of the blocks that stay whole
} Weighing;

static void weights_init(Weights *weights, const Box *box) {
  *weights = (Weights){0};
  decomposition_init(&weights->tree, box);
  LIST_PUSH(weights->work, 0);
}

void weights_free(Weights *weights) {
  decomposition_free(&weights->tree);
  free(weights->work.items);
}

static void cover_new_blocks(Weights *weights) {
  while (weights->work.count < weights->tree.nodes.count) LIST_PUSH(weights->work, 0);
}

static bool needs_halving(const Weighing *weighing, const Weight *total) {
  const Decomposition *tree = &weighing->own->tree;
  if (total->rows < 2 || total->work <= weighing->heaviest || total->depth == tree->levels) return false;
  double half = ldexp(tree->box->quantum.at[tree->axis[total->depth]], tree->bit[total->depth]);
  return half >= weighing->thinnest ||
         (total->work > FAR_TOO_HEAVY * weighing->heaviest && FAR_TOO_THIN * half >= weighing->thinnest);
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
                            blocks[i].depth});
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
    if (needs_halving(weighing, &weights[i]))
      any = true;
    else if (first[i] == i)
      sparse_send(&weighing->whole, 0, &weights[i]);
  }
  free(first);
  map_free(&first_of);
  decomposition_free(&seen);
  return any;
}

static void refine(Weighing *weighing) {
  Decomposition *tree = &weighing->own->tree;
  LIST_PUSH(weighing->blocks, decomposition_root(tree));
  for (size_t first = 0, more = true; more;) {
    weigh_new_blocks(weighing, first);
    sparse_exchange(&weighing->level, weighing->comm);
    more =
        sparse_exchange_with_flags(&weighing->level, add_up(weighing), weighing->comm); // back to the senders
    first = tree->nodes.count;
    for (size_t i = 0; i < sparse_count(&weighing->level); i++) {
      const Weight *total = sparse_record(&weighing->level, i);
      if (!needs_halving(weighing, total)) continue;
      decomposition_halve(tree, total->node);
      for (uint32_t side = 0; side < 2; side++)
        LIST_PUSH(weighing->blocks,
                  decomposition_half_block(tree, weighing->blocks.items[total->node], side));
    }
  }
}

void weighing_carry_out(Weights *own, Weights *all, const Decomposition *current, Workload load,
                        double thinnest, Comm *comm) {
  weights_init(own, current->box);
  weights_init(all, current->box);
  Weighing weighing = {.current = current,
                       .load = load,
                       .thinnest = thinnest,
                       .heaviest =
                           comm_total(comm, workload_sum(load)) / (BLOCKS_PER_RANK * (uint64_t)comm->size),
                       .comm = comm,
                       .own = own,
                       .node_of = NEW(uint32_t, load.count),
                       .level = SPARSE_EXCHANGE_OF(Weight),
                       .whole = SPARSE_EXCHANGE_OF(Weight)};
  refine(&weighing);
  sparse_exchange(&weighing.whole, comm);
  for (size_t i = 0; i < sparse_count(&weighing.whole); i++) {
    const Weight *total = sparse_record(&weighing.whole, i);
    uint32_t node = decomposition_refine(&all->tree, total->corner, total->depth);
    cover_new_blocks(all);
    all->work.items[node] = total->work;
  }
  sparse_free(&weighing.whole);
  sparse_free(&weighing.level);
  free(weighing.node_of);
  free(weighing.blocks.items);
}
