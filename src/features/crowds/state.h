// What the crowds feature keeps in a run, beside its columns.
#pragma once

#include "features/crowds/path_cache.h"
#include "features/crowds/placement.h"

typedef struct {
  PathCache path_cache;
  WalkerPlacement walker_placement;
  int process; // that includes walking, or NO_INDEX
} CrowdState;

static inline CrowdState *crowd_state(const World *world) {
  return world->states[crowds_feature.slot];
}
