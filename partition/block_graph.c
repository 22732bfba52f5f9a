// Builds the graph of blocks, whose edges join those that are near each other.
#include "partition/block_graph.h"

#include "partition/work_graph.h"

static double side(const Block *block, int axis) {
  return (double)block->last[axis] + 1;
}

// The work that lies on the face between two blocks, per unit of depth; 0 if they meet at an edge or corner.
static double face_work(const Box *box, const Block *a, const Block *b, double work_a, double work_b) {
  int normal = 0, apart = 0;
  double share_a = 1, share_b = 1;
  for (int axis = 0; axis < box->dimensions; axis++) {
    if (b->low[axis] - a->low[axis] > a->last[axis] && a->low[axis] - b->low[axis] > b->last[axis]) {
      normal = axis;
      apart++;
      continue;
    }
    share_a *= fmin(1, side(b, axis) / side(a, axis));
    share_b *= fmin(1, side(a, axis) / side(b, axis));
  }
  if (apart != 1) return 0;
  return ((work_a + 1) * share_a / side(a, normal) + (work_b + 1) * share_b / side(b, normal)) /
         box->quantum.at[normal];
}

static void add_ties(WorkGraph *graph, const Decomposition *decomposition, const BlockList *blocks,
                     const uint64_t *work) {
  uint32_t *vertex_of = NEW(uint32_t, decomposition->nodes.count);
  for (uint32_t v = 0; v < blocks->count; v++) vertex_of[blocks->items[v].node] = v;
  BlockList near = {0};
  for (uint32_t v = 0; v < blocks->count; v++) {
    const Block *a = &blocks->items[v];
    decomposition_blocks_near(decomposition, a, (const uint32_t[]){1, 1, 1}, &near);
    for (size_t i = 0; i < near.count; i++) {
      const Block *b = &near.items[i];
      if (b->owner != a->owner) continue;
      double face = face_work(decomposition->box, a, b, (double)work[a->node], (double)work[b->node]);
      if (face != 0) LIST_PUSH(graph->ties, (WorkEdge){v, vertex_of[b->node], face});
    }
  }
  free(near.items);
  free(vertex_of);
}

static BlockList blocks_of(const Decomposition *decomposition, int owner) {
  BlockList blocks = decomposition_blocks(decomposition);
  size_t kept = 0;
  for (size_t i = 0; i < blocks.count; i++)
    if (blocks.items[i].owner == owner) blocks.items[kept++] = blocks.items[i];
  blocks.count = kept;
  return blocks;
}

uint64_t block_graph_cut(Decomposition *decomposition, const uint64_t *work, RankGroup group) {
  BlockList blocks = blocks_of(decomposition, group.first);
  WorkGraph graph = {
      .count = blocks.count, .work = NEW(uint64_t, blocks.count), .centres = NEW(WorkCentre, blocks.count)};
  int *part_of = NEW(int, blocks.count);
  for (size_t v = 0; v < blocks.count; v++) {
    const Block *block = &blocks.items[v];
    graph.work[v] = work[block->node];
    for (int axis = 0; axis < 3; axis++) graph.centres[v].at[axis] = block->low[axis] + block->last[axis] / 2;
  }
  add_ties(&graph, decomposition, &blocks, work);
  work_graph_cut_among(&graph, group.parts, group.count, part_of);
  for (size_t v = 0; v < blocks.count; v++)
    decomposition->nodes.items[blocks.items[v].node] += ranks_before(part_of[v], group.parts, group.count);
  uint64_t busiest = work_graph_busiest(&graph, group.parts, part_of);
  free(part_of);
  free(graph.ties.items);
  free(graph.centres);
  free(graph.work);
  free(blocks.items);
  return busiest;
}
