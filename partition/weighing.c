#include "partition/weighing.h"

#include "partition/mail.h"

// A block that is this many times too heavy is halved even if it is thin, until it is this many times too
// thin.
enum { BLOCKS_PER_RANK = 100, FAR_TOO_HEAVY = 4, FAR_TOO_THIN = 64 };

// What one rank has in a block, or else what all have.
typedef struct {
  Place corner;
  uint64_t work, rows;
  uint32_t node; // in the tree of the rank that sent it
  int depth;
} Weight;

typedef struct {
  const Territory *current;
  Workload load;
  double thinnest;
  uint64_t heaviest;
  Comm *comm;
  Weights *own;
  BlockList blocks;  // of `own`, by node
  uint32_t *node_of; // by row
  Mail level;        // the weights of the blocks that were made last
  Mail whole;        // for rank 0: those of the blocks that stay whole
} Weighing;

static void weights_init(Weights *weights, const Box *box) {
  *weights = (Weights){0};
  territory_init(&weights->tree, box);
  LIST_PUSH(weights->work, 0);
}

void weights_free(Weights *weights) {
  territory_free(&weights->tree);
  free(weights->work.items);
}

static void cover_new_blocks(Weights *weights) {
  while (weights->work.count < weights->tree.nodes.count) LIST_PUSH(weights->work, 0);
}

static bool needs_halving(const Weighing *weighing, const Weight *total) {
  const Territory *tree = &weighing->own->tree;
  if (total->rows < 2 || total->work <= weighing->heaviest || total->depth == tree->levels) return false;
  double half = ldexp(tree->box->quantum.at[tree->axis[total->depth]], tree->bit[total->depth]);
  return half >= weighing->thinnest ||
         (total->work > FAR_TOO_HEAVY * weighing->heaviest && FAR_TOO_THIN * half >= weighing->thinnest);
}

// The rank that adds up a block. That is mostly the one that has its rows, or a neighbour; but at the start
// rank 0 owns everything.
static int home_of(const Weighing *weighing, const Block *block) {
  if (territory_is_halved(weighing->current, 0))
    return territory_owner(weighing->current, block_corner(block));
  return mail_home(weighing->comm,
                   map_hash(block->low[0] | (uint64_t)block->low[1] << 32) | (uint64_t)block->low[2] << 32);
}

// Moves the rows into the blocks from `first` on, which are new, and posts what each of those holds.
static void weigh_new_blocks(Weighing *weighing, size_t first) {
  Weights *own = weighing->own;
  const Block *blocks = weighing->blocks.items;
  Workload load = weighing->load;
  size_t count = own->tree.nodes.count - first;
  uint64_t *rows = NEW(uint64_t, count);
  cover_new_blocks(own);
  for (Row row = 0; count > 0 && row < load.count; row++) {
    uint32_t node = weighing->node_of[row];
    if (territory_is_halved(&own->tree, node))
      node = weighing->node_of[row] = territory_half(&own->tree, node, blocks[node].depth, load.places[row]);
    if (node < first) continue;
    own->work.items[node] += workload_at(load, row);
    rows[node - first]++;
  }
  mail_free(&weighing->level);
  for (size_t i = first; i < first + count; i++)
    if (rows[i - first] > 0)
      mail_post(&weighing->level, home_of(weighing, &blocks[i]),
                &(Weight){block_corner(&blocks[i]), own->work.items[i], rows[i - first], (uint32_t)i,
                          blocks[i].depth});
  free(rows);
}

// Replaces each weight that has come by its block's total. Returns whether any block needs halving.
static bool add_up(Weighing *weighing) {
  Weight *weights = (Weight *)weighing->level.bytes.items;
  size_t count = mail_count(&weighing->level);
  Territory seen;
  territory_init(&seen, weighing->current->box);
  Map first_of = {0};
  uint32_t *first = NEW(uint32_t, count);
  for (size_t i = 0; i < count; i++) {
    first[i] = map_add(&first_of, (uint64_t)territory_dig(&seen, weights[i].corner, weights[i].depth) + 1,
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
      mail_post(&weighing->whole, 0, &weights[i]);
  }
  free(first);
  map_free(&first_of);
  territory_free(&seen);
  return any;
}

static void refine(Weighing *weighing) {
  Territory *tree = &weighing->own->tree;
  LIST_PUSH(weighing->blocks, territory_root(tree));
  for (size_t first = 0, more = true; more;) {
    weigh_new_blocks(weighing, first);
    mail_deliver(&weighing->level, weighing->comm);
    more = mail_deliver_with_flags(&weighing->level, add_up(weighing), weighing->comm); // back to the senders
    first = tree->nodes.count;
    for (size_t i = 0; i < mail_count(&weighing->level); i++) {
      const Weight *total = mail_record(&weighing->level, i);
      if (!needs_halving(weighing, total)) continue;
      territory_halve(tree, total->node);
      for (uint32_t side = 0; side < 2; side++)
        LIST_PUSH(weighing->blocks, territory_half_block(tree, weighing->blocks.items[total->node], side));
    }
  }
}

void weighing_carry_out(Weights *own, Weights *all, const Territory *current, Workload load, double thinnest,
                        Comm *comm) {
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
                       .level = MAIL_OF(Weight),
                       .whole = MAIL_OF(Weight)};
  refine(&weighing);
  mail_deliver(&weighing.whole, comm);
  for (size_t i = 0; i < mail_count(&weighing.whole); i++) {
    const Weight *total = mail_record(&weighing.whole, i);
    uint32_t node = territory_dig(&all->tree, total->corner, total->depth);
    cover_new_blocks(all);
    all->work.items[node] = total->work;
  }
  mail_free(&weighing.whole);
  mail_free(&weighing.level);
  free(weighing.node_of);
  free(weighing.blocks.items);
}
