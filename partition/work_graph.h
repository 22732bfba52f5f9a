// A weighted graph of blocks for METIS to cut. A block's weight is its work, and an edge's is how strongly
// two blocks interact.
#pragma once

#include "base/memory.h"

typedef struct {
  uint32_t from, to;
  double strength;
} WorkEdge;

typedef struct {
  uint32_t at[3];
} WorkCentre;

typedef struct {
  size_t count;
  uint64_t *work;      // by block
  WorkCentre *centres; // by block, or NULL if they have no places
  LIST(WorkEdge) ties; // each in both directions, and in the order of `from`
} WorkGraph;

// Where `ranks` are dealt out evenly among `parts`: how many the parts before this one have.
static inline int ranks_before(int part, int parts, int ranks) {
  return (int)((int64_t)ranks * part / parts);
}

// Not collective. Gives each block to one of `parts`, so that they have about equal work for each of their
// ranks, and the ties between them are weak.
void work_graph_cut_among(const WorkGraph *work, int parts, int ranks, int *part_of);
// The same for parts of one rank.
void work_graph_cut(const WorkGraph *work, int parts, int *part_of);
uint64_t work_graph_busiest(const WorkGraph *graph, int parts, const int *part_of);
// The busiest part's work over the mean; 1 if there is none.
double work_graph_imbalance(const WorkGraph *graph, int parts, const int *part_of);
