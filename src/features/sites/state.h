// What the sites feature keeps in a run.
#pragma once

#include "features/sites/adjacency.h"
#include "features/sites/fields.h"
#include "features/sites/turns.h"

typedef struct {
  Sites sites; // first, for sites_of()
  SiteFields fields;
  Transport transport;
  SiteTurns turns;
  Row first_newborn; // in this step
  // What is next to the agents of one of the machine's blocks, by slot.
  uint64_t block;
  Neighbourhood neighbourhoods[BLOCK];
} SiteState;

static inline SiteState *site_state(const World *world) {
  return world->states[sites_feature.slot];
}
