// Halves the box into blocks of about equal work. A rank deals only with the blocks that its own rows are in,
// and with those that it adds up for others.
#pragma once

#include "partition/balance.h"

// A tree of blocks, with the work in each whole one.
typedef struct {
  Decomposition tree;
  LIST(uint64_t) work; // by node
} Weights;

// Collective. `own` gets the blocks that this rank's rows are in, with the work of those rows. On rank 0,
// `all` gets every block, with all the work. Blocks are thinner than `thinnest` only where they would be far
// too heavy.
void weighing_carry_out(Weights *own, Weights *all, const Decomposition *current, Workload load,
                        double thinnest, Comm *comm);
void weights_free(Weights *weights);
