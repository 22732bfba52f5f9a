// The patches' part of a world. All of it follows from the agents' table, so no checkpoint holds it.
#pragma once

#include "features/patches/cell_set.h"
#include "features/patches/index.h"
#include "features/patches/neighbourhoods.h"

typedef struct {
  PatchIndex occupancy;
  Stencil *stencils; // by search
  CellSet vacant;
  // The cells in which walls allow agents: in each region, and last in the space. Made when first wanted.
  CellSet *open;
} PatchState;

static inline PatchState *patch_state(const World *world) {
  return world->states[patches_feature.slot];
}
