// Walkers start at random points of one lattice, so that none overlaps another, and too many can be refused.
#pragma once

#include "population/initialiser.h"

// The points that each entry of `start` takes: those that are free and have a lot below its bar.
typedef struct {
  double spacing;
  uint64_t *bars; // by entry; 0 for one that adds no walkers at random
} Seating;

// Gives the entry of `start` this placement, if it adds walkers at random.
void seating_take_on(const Model *model, Supply *supply);
// Collective. Release the bars with free().
Seating seating_plan(const World *world, Error *error);
