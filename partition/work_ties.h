// Gathers a small graph of blocks on rank 0, where METIS cuts it.
#pragma once

#include "partition/sparse_exchange.h"
#include "partition/work_graph.h"

// Collective. `ties` has WorkEdges for rank 0, and is freed. Those with the same ends add up, and must then
// be there in both directions. A block's tie to itself is its work. Fills in the owners on every rank, and
// returns the busiest rank's work over the mean.
double work_ties_cut(SparseExchange *ties, uint32_t blocks, int *owner_of, Comm *comm);
