// cutting RANKS: shares out a periodic box as a job of that many ranks would, in one process, and prints what
// that costs the busiest rank. The groups of a tier, which a job cuts at once, take turns here. Messages are
// left out.
#include "partition/block_weights.h"

#include <time.h>

static const double work_of_a_rank = 1e7;

typedef LIST(BlockWork) BlockWorks;

static double processor_seconds(void) {
  return (double)clock() / CLOCKS_PER_SEC;
}

// The density doubles along each axis, so that the blocks differ in size and in work.
static double share_of(const Block *block) {
  double share = 1;
  for (int axis = 0; axis < 3; axis++) {
    double low = ldexp(block->low[axis], -32), side = ldexp(block->last[axis] + 1.0, -32);
    share *= side * (1 + low + side / 2) / 1.5;
  }
  return share;
}

// Lists the blocks by the first rank of their group.
static void weigh(Decomposition *tree, Block block, const Decomposition *map, double total, uint64_t heaviest,
                  BlockWorks *by_rank) {
  BlockWork weighed = {block_corner(&block), (uint64_t)(total * share_of(&block)), block.depth};
  if (weighed.work <= heaviest) {
    BlockWorks *blocks = &by_rank[decomposition_owner(map, weighed.corner)];
    LIST_PUSH(*blocks, weighed);
    return;
  }
  if (!decomposition_is_halved(tree, block.node)) decomposition_halve(tree, block.node);
  for (uint32_t side = 0; side < 2; side++)
    weigh(tree, decomposition_half_block(tree, block, side), map, total, heaviest, by_rank);
}

// Adds the time of the slowest group, and that of rank 0 for the map. Returns the work of the busiest part.
static uint64_t cut_tier(Decomposition *map, const BlockWorks *by_rank, int ranks, int tier,
                         double *seconds) {
  Grants grants = {0};
  uint64_t busiest = 0;
  double slowest = 0;
  for (int rank = 0; rank < ranks;) {
    RankGroup group = rank_groups_find(ranks, rank_groups_tiers(ranks, FAN_OUT), tier, rank);
    double began = processor_seconds();
    uint64_t work = rank_groups_cut(map, group, by_rank[rank].items, by_rank[rank].count, &grants);
    slowest = fmax(slowest, processor_seconds() - began);
    if (work > busiest) busiest = work;
    rank += group.count;
  }
  double began = processor_seconds();
  rank_groups_grant(map, grants.items, grants.count);
  decomposition_summarise(map, 0);
  *seconds += slowest + processor_seconds() - began;
  free(grants.items);
  return busiest;
}

int main(int count, char **words) {
  long asked = count == 2 ? strtol(words[1], NULL, 10) : 0;
  if (asked < 2 || asked > 100000) {
    fputs("usage: cutting RANKS, from 2 to 100000\n", stderr);
    return EXIT_FAILURE;
  }
  int ranks = (int)asked, tiers = rank_groups_tiers(ranks, FAN_OUT);
  Box box = box_create(3, vec(0, 0, 0), vec(1, 1, 1), (bool[]){true, true, true});
  Decomposition map, tree;
  decomposition_init(&map, &box);
  decomposition_init(&tree, &box);
  double total = work_of_a_rank * ranks, seconds = 0;
  uint64_t busiest = 0;
  for (int tier = 0; tier < tiers; tier++) {
    BlockWorks *by_rank = NEW(BlockWorks, (size_t)ranks);
    weigh(&tree, decomposition_root(&tree), &map, total,
          weights_heaviest((uint64_t)total, ranks, tiers, tier), by_rank);
    busiest = cut_tier(&map, by_rank, ranks, tier, &seconds);
    for (int rank = 0; rank < ranks; rank++) free(by_rank[rank].items);
    free(by_rank);
  }
  printf("{\"tiers\": %d, \"seconds\": %g, \"imbalance\": %g, \"map_bytes\": %zu}\n", tiers, seconds,
         (double)busiest / work_of_a_rank, map.nodes.count * sizeof *map.nodes.items);
  decomposition_free(&map);
  decomposition_free(&tree);
  return EXIT_SUCCESS;
}
