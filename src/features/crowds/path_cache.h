// A cache of the shortest paths to each target, for the present obstacles. Each is found when first asked
// for.
#pragma once

#include "features/crowds/settings.h"
#include "world/scene.h"

// Start with the scene, and zeros.
typedef struct {
  const Scene *scene;
  uint64_t layout;
  bool is_lasting; // no obstacle that stops walkers can change
  Passages passages;
  Ways *ways; // by target
} PathCache;

void path_cache_free(PathCache *path_cache);
// Call before the rest, whenever the scene may have changed.
void path_cache_refresh(PathCache *path_cache);
Ways *path_cache_ways(PathCache *path_cache, uint32_t target);
