#include "partition/block_graph.h"

#include <metis.h>

// Weights are scaled to this sum, which a 32-bit idx_t holds with room to spare.
static const double weight_sum = 1e8;

// With more parts than this, all the ranks would wait too long for the best of several cuts.
enum { MOST_PARTS_TO_RETRY = 256 };

typedef struct {
  BlockList blocks;
  LIST(idx_t) weights, starts, neighbours, edge_weights;
} Graph;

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

static void add_edges(Graph *graph, const Territory *territory, const uint64_t *work) {
  const Block *blocks = territory->blocks.items;
  idx_t *vertex_of = NEW(idx_t, territory->blocks.count);
  for (size_t v = 0; v < graph->blocks.count; v++) vertex_of[graph->blocks.items[v]] = (idx_t)v;
  LIST(double) faces = {0};
  BlockList near = {0};
  double total = 0;
  LIST_PUSH(graph->starts, 0);
  for (size_t v = 0; v < graph->blocks.count; v++) {
    uint32_t a = graph->blocks.items[v];
    territory_blocks_near(territory, &blocks[a], (const uint32_t[]){1, 1, 1}, &near);
    for (size_t i = 0; i < near.count; i++) {
      uint32_t b = near.items[i];
      double face = face_work(territory->box, &blocks[a], &blocks[b], (double)work[a], (double)work[b]);
      if (face == 0) continue;
      LIST_PUSH(graph->neighbours, vertex_of[b]);
      LIST_PUSH(faces, face);
      total += face;
    }
    LIST_PUSH(graph->starts, (idx_t)graph->neighbours.count);
  }
  for (size_t i = 0; i < faces.count; i++)
    LIST_PUSH(graph->edge_weights, 1 + (idx_t)(faces.items[i] / total * weight_sum));
  free(faces.items);
  free(near.items);
  free(vertex_of);
}

// METIS prints complaints when one vertex outweighs a part, so no block may count for more than half of one.
static void add_weights(Graph *graph, const uint64_t *work, int parts) {
  double cap = INFINITY, total = 0;
  for (bool capped = true; capped;) {
    double heaviest = 0;
    total = 0;
    for (size_t v = 0; v < graph->blocks.count; v++) {
      double weight = fmin((double)work[graph->blocks.items[v]] + 0.01, cap);
      total += weight;
      heaviest = fmax(heaviest, weight);
    }
    capped = heaviest > 1.01 * total / (2 * parts);
    if (capped) cap = total / (2 * parts);
  }
  for (size_t v = 0; v < graph->blocks.count; v++)
    LIST_PUSH(graph->weights,
              1 + (idx_t)(fmin((double)work[graph->blocks.items[v]] + 0.01, cap) / total * weight_sum));
}

static bool cut_with_metis(Graph *graph, int parts, int *part_of) {
  idx_t options[METIS_NOPTIONS], vertices = (idx_t)graph->blocks.count, constraints = 1, wanted = parts,
                                 cut = 0;
  METIS_SetDefaultOptions(options);
  options[METIS_OPTION_SEED] = 1;
  options[METIS_OPTION_NCUTS] = parts <= MOST_PARTS_TO_RETRY ? 4 : 1;
  options[METIS_OPTION_UFACTOR] = 10;
  idx_t *part = NEW(idx_t, graph->blocks.count);
  // Recursive bisection, since k-way leaves parts empty on small graphs.
  int status = METIS_PartGraphRecursive(&vertices, &constraints, graph->starts.items, graph->neighbours.items,
                                        graph->weights.items, NULL, graph->edge_weights.items, &wanted, NULL,
                                        NULL, options, &cut, part);
  for (size_t v = 0; v < graph->blocks.count; v++) part_of[graph->blocks.items[v]] = (int)part[v];
  free(part);
  return status == METIS_OK;
}

static void deal_to_lightest(const Graph *graph, const uint64_t *work, int parts, int *part_of) {
  uint64_t *held = NEW(uint64_t, (size_t)parts);
  for (size_t v = 0; v < graph->blocks.count; v++) {
    int lightest = 0;
    for (int part = 1; part < parts; part++)
      if (held[part] < held[lightest]) lightest = part;
    part_of[graph->blocks.items[v]] = lightest;
    held[lightest] += work[graph->blocks.items[v]];
  }
  free(held);
}

void block_graph_cut(const Territory *territory, const uint64_t *work, int parts, int *part_of) {
  Graph graph = {0};
  for (size_t i = 0; i < territory->blocks.count; i++)
    if (!territory->blocks.items[i].halves) LIST_PUSH(graph.blocks, (uint32_t)i);
  bool enough_blocks = graph.blocks.count >= 4 * (size_t)parts;
  if (enough_blocks) {
    add_weights(&graph, work, parts);
    add_edges(&graph, territory, work);
  }
  if (!enough_blocks || !cut_with_metis(&graph, parts, part_of))
    deal_to_lightest(&graph, work, parts, part_of);
  free(graph.blocks.items);
  free(graph.weights.items);
  free(graph.starts.items);
  free(graph.neighbours.items);
  free(graph.edge_weights.items);
}
