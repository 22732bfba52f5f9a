// One level of the coarsening of a graph.
#pragma once

#include "partition/dist_graph.h"

// Collective. Returns a graph of clusters, few of which have more work than `heaviest`. Sets `parents`, by
// owned row, to the names of those. If `is_forced`, vertices that are left alone are joined whatever their
// edges.
DistGraph *dist_graph_coarsen(DistGraph *fine, uint64_t heaviest, bool is_forced, VertexName *parents,
                              Comm *comm);
