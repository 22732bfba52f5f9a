// Halves the box into blocks of about equal work. A rank deals only with the blocks that its own rows are in,
// and with those that it adds up for others.
#pragma once

#include "partition/balance.h"
#include "partition/rank_groups.h"

typedef struct {
  Decomposition tree;  // the blocks that this rank's rows are in
  LIST(uint64_t) work; // of those rows, by node
  uint64_t total;      // on all ranks
  // By tier: the blocks that this rank has added up. Each lies within one of the tier before.
  LIST(BlockWork) sums[MAX_TIERS];
} Weights;

// Collective. Blocks are thinner than `thinnest` only where they would be far too heavy.
void weighing_carry_out(Weights *weights, const Decomposition *current, Workload load, double thinnest,
                        int tiers, Comm *comm);
void weights_free(Weights *weights);
// Not collective: the most work in a block that a tier leaves whole.
uint64_t weights_heaviest(uint64_t total, int ranks, int tiers, int tier);
