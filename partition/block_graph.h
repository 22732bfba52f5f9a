// The graph of blocks that METIS cuts.
#pragma once

#include "partition/decomposition.h"

// Not collective. Gives each whole block to one of `parts` owners, at least two, so that they have about
// equal work and few agents lie on the faces between them. `work` is indexed by node. Returns the busiest
// owner's work over the mean.
double block_graph_cut(Decomposition *decomposition, const uint64_t *work, int parts);
