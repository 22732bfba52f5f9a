// The graph of blocks that METIS cuts.
#pragma once

#include "partition/territory.h"

// Not collective. Puts each whole block in one of `parts` parts, at least two, so that they have about equal
// `work` and few agents lie on the faces between them. Both arrays are indexed by block.
void block_graph_cut(const Territory *territory, const uint64_t *work, int parts, int *part_of);
