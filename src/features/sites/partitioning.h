// Shares a graph out among the ranks. Sites are gathered into blocks, and METIS cuts the graph of those.
// Every call is collective.
#pragma once

#include "features/sites/graph.h"

void cut_make_blocks(SiteGraph *graph, Comm *comm);

typedef struct {
  int *owner_of;    // by block; release with free()
  double imbalance; // the busiest rank's work over the mean
} Cut;

// `occupant_types` says which sites have an agent, and may be NULL.
Cut cut_plan(const SiteGraph *graph, const uint8_t *occupant_types, Comm *comm);
double cut_imbalance(const SiteGraph *graph, uint64_t agents, const Comm *comm);
// Takes each site to the owner of its block.
void cut_carry_out(SiteGraph *graph, const Cut *cut, Zone zone, Comm *comm);
