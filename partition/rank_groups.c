// Divides the ranks into nested groups, and one group's region among its parts.
#include "partition/rank_groups.h"

#include "partition/block_graph.h"
#include "partition/work_graph.h"

#include <string.h>

int rank_groups_tiers(int ranks, int fan_out) {
  int tiers = 1;
  for (int64_t reached = fan_out; reached < ranks; reached *= fan_out) tiers++;
  return tiers;
}

// The fewest parts by which this many cuts in turn come down to single ranks.
static int parts_for(int ranks, int cuts) {
  int parts = 1;
  while (rank_groups_tiers(ranks, parts + 1) > cuts) parts++;
  return parts < ranks ? parts + 1 : 1;
}

RankGroup rank_groups_find(int ranks, int tiers, int tier, int rank) {
  RankGroup group = {0, ranks, parts_for(ranks, tiers)};
  for (int cuts = tiers - 1; cuts >= tiers - tier; cuts--) {
    int part = 0;
    while (group.first + ranks_before(part + 1, group.parts, group.count) <= rank) part++;
    int before = ranks_before(part, group.parts, group.count),
        count = ranks_before(part + 1, group.parts, group.count) - before;
    group = (RankGroup){group.first + before, count, parts_for(count, cuts)};
  }
  return group;
}

static Decomposition copy_of(const Decomposition *map) {
  Decomposition copy = *map;
  copy.nodes.capacity = map->nodes.count;
  copy.nodes.items = NEW(int, map->nodes.count);
  memcpy(copy.nodes.items, map->nodes.items, map->nodes.count * sizeof(int));
  return copy;
}

// Makes the blocks in the tree, and returns the work by node. Release that with free().
static uint64_t *enter_blocks(Decomposition *tree, const BlockWork *blocks, size_t count) {
  uint32_t *nodes = NEW(uint32_t, count);
  for (size_t i = 0; i < count; i++) nodes[i] = decomposition_refine(tree, blocks[i].corner, blocks[i].depth);
  uint64_t *work = NEW(uint64_t, tree->nodes.count);
  for (size_t i = 0; i < count; i++) work[nodes[i]] = blocks[i].work;
  free(nodes);
  return work;
}

uint64_t rank_groups_cut(const Decomposition *map, RankGroup group, const BlockWork *blocks, size_t count,
                         Grants *grants) {
  Decomposition tree = copy_of(map);
  uint64_t *work = enter_blocks(&tree, blocks, count), busiest = block_graph_cut(&tree, work, group);
  decomposition_simplify(&tree);
  BlockList all = decomposition_blocks(&tree);
  for (const Block *block = all.items; block < all.items + all.count; block++)
    if (block->owner > group.first && block->owner < group.first + group.count)
      LIST_PUSH(*grants, (Grant){block_corner(block), block->depth, block->owner});
  free(all.items);
  free(work);
  decomposition_free(&tree);
  return busiest;
}

void rank_groups_grant(Decomposition *map, const Grant *grants, size_t count) {
  for (size_t i = 0; i < count; i++) {
    uint32_t node = decomposition_refine(map, grants[i].corner, grants[i].depth);
    map->nodes.items[node] = grants[i].owner;
  }
}
