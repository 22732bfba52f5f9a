// Calls METIS to cut a weighted graph.
#include "partition/work_graph.h"

#include <math.h>
#include <metis.h>
#include <string.h>

// Weights are scaled to this sum, which a 32-bit idx_t holds with room to spare.
static const double weight_sum = 1e8;

// The best of several tries is worth the wait only where there are few parts.
enum { TRIES = 4, MAX_PARTS_FOR_TRIES = 256 };

// One cut may leave a piece this much too heavy.
enum { SLACK_PER_MILLE = 10 };

typedef struct {
  LIST(size_t) names; // the vertices' numbers in the work graph
  LIST(idx_t) weights, starts, neighbours, edge_weights;
} MetisGraph;

typedef struct {
  const WorkGraph *whole;
  int parts, ranks;
  int *part_of;
} Cutting;

static void graph_free(MetisGraph *graph) {
  free(graph->names.items);
  free(graph->weights.items);
  free(graph->starts.items);
  free(graph->neighbours.items);
  free(graph->edge_weights.items);
}

static void add_edges(MetisGraph *graph, const WorkGraph *work) {
  double total = 0;
  for (size_t i = 0; i < work->ties.count; i++) total += work->ties.items[i].strength;
  for (size_t i = 0; i < work->ties.count; i++) {
    WorkEdge tie = work->ties.items[i];
    while (graph->starts.count <= tie.from) LIST_PUSH(graph->starts, (idx_t)i);
    LIST_PUSH(graph->neighbours, (idx_t)tie.to);
    LIST_PUSH(graph->edge_weights, 1 + (idx_t)(tie.strength / total * weight_sum));
  }
  while (graph->starts.count <= work->count) LIST_PUSH(graph->starts, (idx_t)work->ties.count);
}

// METIS prints complaints when one vertex outweighs a part, so no block may count for more than half of one.
static void add_weights(MetisGraph *graph, const uint64_t *work, int parts) {
  double cap = INFINITY, total = 0;
  for (bool capped = true; capped;) {
    double heaviest = 0;
    total = 0;
    for (size_t v = 0; v < graph->names.count; v++) {
      double weight = fmin((double)work[graph->names.items[v]] + 0.01, cap);
      total += weight;
      heaviest = fmax(heaviest, weight);
    }
    capped = heaviest > 1.01 * total / (2 * parts);
    if (capped) cap = total / (2 * parts);
  }
  for (size_t v = 0; v < graph->names.count; v++)
    LIST_PUSH(graph->weights,
              1 + (idx_t)(fmin((double)work[graph->names.items[v]] + 0.01, cap) / total * weight_sum));
}

// Recursive bisection, since k-way leaves parts empty on small graphs.
static bool call_metis(MetisGraph *graph, idx_t parts, real_t *shares, idx_t tries, idx_t *part) {
  idx_t options[METIS_NOPTIONS], vertices = (idx_t)graph->names.count, constraints = 1, cut = 0;
  METIS_SetDefaultOptions(options);
  options[METIS_OPTION_SEED] = 1;
  options[METIS_OPTION_NCUTS] = tries;
  options[METIS_OPTION_UFACTOR] = SLACK_PER_MILLE;
  LIST_RESERVE(graph->neighbours, 1);
  LIST_RESERVE(graph->edge_weights, 1);
  return METIS_PartGraphRecursive(&vertices, &constraints, graph->starts.items, graph->neighbours.items,
                                  graph->weights.items, NULL, graph->edge_weights.items, &parts, shares, NULL,
                                  options, &cut, part) == METIS_OK;
}

static int64_t strength_cut(const MetisGraph *graph, const idx_t *piece_of) {
  int64_t strength = 0;
  for (size_t v = 0; v < graph->names.count; v++)
    for (idx_t edge = graph->starts.items[v]; edge < graph->starts.items[v + 1]; edge++)
      strength +=
          piece_of[graph->neighbours.items[edge]] != piece_of[v] ? graph->edge_weights.items[edge] : 0;
  return strength;
}

typedef struct {
  uint32_t key[3];
  idx_t vertex;
} Swept;

static int by_key(const void *first, const void *second) {
  const uint32_t *a = ((const Swept *)first)->key, *b = ((const Swept *)second)->key;
  int axis = a[0] != b[0] ? 0 : a[1] != b[1] ? 1 : 2;
  return (a[axis] > b[axis]) - (a[axis] < b[axis]);
}

// Cuts across an axis, by planes with one step each. Returns the heaviest piece over its share.
static double sweep(const MetisGraph *graph, const WorkCentre *centres, int axis, const real_t *shares,
                    idx_t pieces, idx_t *piece_of) {
  size_t count = graph->names.count;
  Swept *order = NEW(Swept, count);
  double total = 0, passed = 0, held = 0, heaviest = 0;
  for (size_t v = 0; v < count; v++) {
    const uint32_t *at = centres[graph->names.items[v]].at;
    order[v] = (Swept){{at[axis], at[(axis + 1) % 3], at[(axis + 2) % 3]}, (idx_t)v};
    total += (double)graph->weights.items[v];
  }
  qsort(order, count, sizeof *order, by_key);
  double end = shares[0];
  for (size_t i = 0, piece = 0; i < count; i++) {
    double share = (double)graph->weights.items[order[i].vertex] / total;
    if (passed + share / 2 > end && piece + 1 < (size_t)pieces) {
      end += shares[++piece];
      held = 0;
    }
    piece_of[order[i].vertex] = (idx_t)piece;
    passed += share;
    held += share;
    heaviest = fmax(heaviest, held / shares[piece]);
  }
  free(order);
  return heaviest;
}

// METIS follows the shape of the work, but where that is even, its cuts are rougher than planes.
static void try_planes(const MetisGraph *graph, const WorkCentre *centres, const real_t *shares, idx_t pieces,
                       idx_t *piece_of) {
  idx_t *swept = NEW(idx_t, graph->names.count);
  int64_t weakest = strength_cut(graph, piece_of);
  for (int axis = 0; axis < 3; axis++) {
    if (sweep(graph, centres, axis, shares, pieces, swept) > 1 + SLACK_PER_MILLE / 1000.0) continue;
    int64_t strength = strength_cut(graph, swept);
    if (strength > weakest) continue;
    weakest = strength;
    memcpy(piece_of, swept, graph->names.count * sizeof *swept);
  }
  free(swept);
}

// A graph for each group, with the edges that lie within it.
static MetisGraph *split_graph(const MetisGraph *graph, const idx_t *group_of, int groups) {
  MetisGraph *pieces = NEW(MetisGraph, (size_t)groups);
  idx_t *renumbered = NEW(idx_t, graph->names.count);
  for (MetisGraph *piece = pieces; piece < pieces + groups; piece++) LIST_PUSH(piece->starts, 0);
  for (size_t v = 0; v < graph->names.count; v++) {
    MetisGraph *piece = &pieces[group_of[v]];
    renumbered[v] = (idx_t)piece->names.count;
    LIST_PUSH(piece->names, graph->names.items[v]);
    LIST_PUSH(piece->weights, graph->weights.items[v]);
  }
  for (size_t v = 0; v < graph->names.count; v++) {
    MetisGraph *piece = &pieces[group_of[v]];
    for (idx_t edge = graph->starts.items[v]; edge < graph->starts.items[v + 1]; edge++) {
      if (group_of[graph->neighbours.items[edge]] != group_of[v]) continue;
      LIST_PUSH(piece->neighbours, renumbered[graph->neighbours.items[edge]]);
      LIST_PUSH(piece->edge_weights, graph->edge_weights.items[edge]);
    }
    LIST_PUSH(piece->starts, (idx_t)piece->neighbours.count);
  }
  free(renumbered);
  return pieces;
}

static int ranks_in(const Cutting *cutting, int first, int end) {
  return ranks_before(end, cutting->parts, cutting->ranks) -
         ranks_before(first, cutting->parts, cutting->ranks);
}

// Into the `parts` from `first` on.
static void deal_to_lightest(const Cutting *cutting, const MetisGraph *graph, int first, int parts) {
  double *held = NEW(double, (size_t)parts);
  for (size_t v = 0; v < graph->names.count; v++) {
    int lightest = 0;
    for (int part = 1; part < parts; part++)
      if (held[part] < held[lightest]) lightest = part;
    cutting->part_of[graph->names.items[v]] = first + lightest;
    held[lightest] += (double)cutting->whole->work[graph->names.items[v]] /
                      ranks_in(cutting, first + lightest, first + lightest + 1);
  }
  free(held);
}

// Cutting by the factors of the parts makes a lattice of them, which has less surface than uneven halves do.
static int pieces_for(int parts) {
  return parts % 2 == 0 ? 2 : parts % 3 == 0 ? 3 : parts % 5 == 0 ? 5 : 2;
}

// Likewise. METIS would recurse by itself, but it keeps the shares in single precision, and their error
// doubles with each bisection.
static void cut_with_metis(const Cutting *cutting, MetisGraph *graph, int first, int parts) {
  enum { MAX_PIECES = 5 };
  int count = pieces_for(parts), starts[MAX_PIECES + 1];
  real_t shares[MAX_PIECES];
  for (int i = 0; i <= count; i++) starts[i] = first + ranks_before(i, count, parts);
  for (int i = 0; i < count; i++)
    shares[i] =
        (real_t)ranks_in(cutting, starts[i], starts[i + 1]) / (real_t)ranks_in(cutting, first, first + parts);
  idx_t *piece_of = NEW(idx_t, graph->names.count), tries = cutting->parts <= MAX_PARTS_FOR_TRIES ? TRIES : 1;
  bool is_cut = parts > 1 && graph->names.count >= 2 * (size_t)count &&
                call_metis(graph, count, shares, tries, piece_of);
  if (is_cut && cutting->whole->centres) try_planes(graph, cutting->whole->centres, shares, count, piece_of);
  MetisGraph *pieces = is_cut ? split_graph(graph, piece_of, count) : NULL;
  free(piece_of);
  if (!is_cut) deal_to_lightest(cutting, graph, first, parts);
  for (int i = 0; pieces && i < count; i++) {
    cut_with_metis(cutting, &pieces[i], starts[i], starts[i + 1] - starts[i]);
    graph_free(&pieces[i]);
  }
  free(pieces);
}

void work_graph_cut_among(const WorkGraph *work, int parts, int ranks, int *part_of) {
  Cutting cutting = {work, parts, ranks, NULL};
  cutting.part_of = part_of;
  MetisGraph graph = {0};
  for (size_t v = 0; v < work->count; v++) LIST_PUSH(graph.names, v);
  if (work->count >= 4 * (size_t)parts && work->ties.count > 0) {
    add_weights(&graph, work->work, parts);
    add_edges(&graph, work);
    cut_with_metis(&cutting, &graph, 0, parts);
  } else {
    deal_to_lightest(&cutting, &graph, 0, parts);
  }
  graph_free(&graph);
}

void work_graph_cut(const WorkGraph *work, int parts, int *part_of) {
  work_graph_cut_among(work, parts, parts, part_of);
}

uint64_t work_graph_busiest(const WorkGraph *graph, int parts, const int *part_of) {
  uint64_t *sums = NEW(uint64_t, (size_t)parts), busiest = 0;
  for (size_t v = 0; v < graph->count; v++) {
    uint64_t sum = sums[part_of[v]] += graph->work[v];
    if (sum > busiest) busiest = sum;
  }
  free(sums);
  return busiest;
}

double work_graph_imbalance(const WorkGraph *graph, int parts, const int *part_of) {
  uint64_t total = 0;
  for (size_t v = 0; v < graph->count; v++) total += graph->work[v];
  return total ? (double)work_graph_busiest(graph, parts, part_of) * parts / (double)total : 1;
}
