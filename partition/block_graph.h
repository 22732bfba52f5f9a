// The graph of blocks that METIS cuts.
#pragma once

#include "partition/rank_groups.h"

// Not collective. Gives each whole block of the group's first rank to the first rank of one of its parts, so
// that their ranks have about equal work and few agents lie on the faces between them. `work` is indexed by
// node. Returns that of the busiest part.
uint64_t block_graph_cut(Decomposition *decomposition, const uint64_t *work, RankGroup group);
