// Places starting walkers at random points of one lattice, so that none overlaps another, and too many can be
// refused.
#pragma once

#include "population/initialiser.h"

// The points that each entry of `start` takes: those that are free and have a priority below its bar.
typedef struct {
  double spacing;
  uint64_t *bars; // by entry; 0 for one that adds no walkers at random
} WalkerPlacement;

// Gives the entry of `start` this placement, if it adds walkers at random.
void walker_placement_assign(const Model *model, Source *source);
// Collective. Release the bars with free().
WalkerPlacement walker_placement_plan(const World *world, Error *error);
