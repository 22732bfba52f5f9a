// Walkers start at random points of one lattice, so that none overlaps another, and too many can be refused.
#pragma once

#include "population/nursery.h"

// The points that each entry of `start` takes: those that are free and have a lot below its bar.
typedef struct {
  double spacing;
  uint64_t *bars; // by entry; 0 for one that adds no walkers at random
} Seating;

// Collective. Release the bars with free().
Seating seating_plan(const World *world, Error *error);
static inline bool seating_serves(const Model *model, const Supply *supply) {
  return supply->kind == SUPPLY_RANDOM && types_hold(model->situation.walkers, (unsigned)supply->type);
}
// Collective. Makes this rank's share of an entry's agents.
void seating_fill(const Seating *seating, Nursery *nursery, size_t entry, uint64_t first_id, Error *error);
