// The ways to each target as the scene now stands, found when first asked for.
#pragma once

#include "features/crowds/settings.h"
#include "world/scene.h"

// Start with the scene, and zeros.
typedef struct {
  const Scene *scene;
  uint64_t layout;
  Passages passages;
  Ways *ways; // by target
} Atlas;

void atlas_free(Atlas *atlas);
// Call before the rest, whenever the scene may have changed.
void atlas_refresh(Atlas *atlas);
const Ways *atlas_ways(Atlas *atlas, uint32_t target);
