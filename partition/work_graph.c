// Calls METIS to cut a weighted graph.
#include "partition/work_graph.h"

#include <math.h>
#include <metis.h>

// Weights are scaled to this sum, which a 32-bit idx_t holds with room to spare.
static const double weight_sum = 1e8;

// METIS keeps the parts' shares in single precision, and the error doubles with each bisection: one of 10,000
// parts came out a third too heavy. So more parts than this are cut in groups.
enum { MAX_PARTS_AT_ONCE = 256 };

typedef struct {
  LIST(size_t) names; // the vertices' numbers in the work graph
  LIST(idx_t) weights, starts, neighbours, edge_weights;
} MetisGraph;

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

// `shares` may be NULL for equal ones. Recursive bisection, since k-way leaves parts empty on small graphs.
static bool call_metis(MetisGraph *graph, idx_t parts, real_t *shares, idx_t tries, idx_t *part) {
  idx_t options[METIS_NOPTIONS], vertices = (idx_t)graph->names.count, constraints = 1, cut = 0;
  METIS_SetDefaultOptions(options);
  options[METIS_OPTION_SEED] = 1;
  options[METIS_OPTION_NCUTS] = tries;
  options[METIS_OPTION_UFACTOR] = 10;
  return METIS_PartGraphRecursive(&vertices, &constraints, graph->starts.items, graph->neighbours.items,
                                  graph->weights.items, NULL, graph->edge_weights.items, &parts, shares, NULL,
                                  options, &cut, part) == METIS_OK;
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

static int parts_before(int group, int groups, int parts) {
  return (int)((int64_t)parts * group / groups);
}

// Into the parts from `first` on.
static bool cut_at_once(MetisGraph *graph, int first, int parts, idx_t tries, int *part_of) {
  idx_t *part = NEW(idx_t, graph->names.count);
  bool good = call_metis(graph, parts, NULL, tries, part);
  for (size_t v = 0; v < graph->names.count; v++) part_of[graph->names.items[v]] = first + (int)part[v];
  free(part);
  return good;
}

// The best of several tries is worth the wait only where there are few ranks.
static bool cut_with_metis(MetisGraph *graph, int parts, int *part_of) {
  if (parts <= MAX_PARTS_AT_ONCE) return cut_at_once(graph, 0, parts, 4, part_of);
  int groups = (parts - 1) / MAX_PARTS_AT_ONCE + 1;
  idx_t *group_of = NEW(idx_t, graph->names.count);
  real_t *shares = NEW(real_t, (size_t)groups);
  for (int group = 0; group < groups; group++)
    shares[group] =
        (real_t)(parts_before(group + 1, groups, parts) - parts_before(group, groups, parts)) / (real_t)parts;
  bool good = call_metis(graph, groups, shares, 1, group_of);
  MetisGraph *pieces = good ? split_graph(graph, group_of, groups) : NULL;
  for (int group = 0; pieces && group < groups; group++) {
    int first = parts_before(group, groups, parts);
    good &= cut_at_once(&pieces[group], first, parts_before(group + 1, groups, parts) - first, 1, part_of);
    graph_free(&pieces[group]);
  }
  free(pieces);
  free(shares);
  free(group_of);
  return good;
}

static void deal_to_lightest(const MetisGraph *graph, const uint64_t *work, int parts, int *part_of) {
  uint64_t *held = NEW(uint64_t, (size_t)parts);
  for (size_t v = 0; v < graph->names.count; v++) {
    int lightest = 0;
    for (int part = 1; part < parts; part++)
      if (held[part] < held[lightest]) lightest = part;
    part_of[graph->names.items[v]] = lightest;
    held[lightest] += work[graph->names.items[v]];
  }
  free(held);
}

void work_graph_cut(const WorkGraph *work, int parts, int *part_of) {
  MetisGraph graph = {0};
  for (size_t v = 0; v < work->count; v++) LIST_PUSH(graph.names, v);
  bool suits_metis = work->count >= 4 * (size_t)parts && work->ties.count > 0;
  if (suits_metis) {
    add_weights(&graph, work->work, parts);
    add_edges(&graph, work);
  }
  if (!suits_metis || !cut_with_metis(&graph, parts, part_of))
    deal_to_lightest(&graph, work->work, parts, part_of);
  graph_free(&graph);
}

double work_graph_imbalance(const WorkGraph *graph, int parts, const int *part_of) {
  uint64_t *sums = NEW(uint64_t, (size_t)parts), busiest = 0, total = 0;
  for (size_t v = 0; v < graph->count; v++) {
    uint64_t sum = sums[part_of[v]] += graph->work[v];
    total += graph->work[v];
    if (sum > busiest) busiest = sum;
  }
  free(sums);
  return total ? (double)busiest * parts / (double)total : 1;
}
