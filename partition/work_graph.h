// A weighted graph of blocks for METIS to cut. A block's weight is its work, and an edge's is how strongly
// two blocks interact.
#pragma once

#include "base/memory.h"

typedef struct {
  uint32_t from, to;
  double strength;
} WorkEdge;

typedef struct {
  size_t count;
  uint64_t *work;      // by block
  LIST(WorkEdge) ties; // each in both directions, and in the order of `from`
} WorkGraph;

// Not collective. Gives each block to one of `parts`, at least two, so that they have about equal work, and
// the ties between them are weak.
void work_graph_cut(const WorkGraph *work, int parts, int *part_of);
// The busiest part's work over the mean; 1 if there is none.
double work_graph_imbalance(const WorkGraph *graph, int parts, const int *part_of);
