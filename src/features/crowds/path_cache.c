// Keeps the shortest paths to each target, until the scene changes.
#include "features/crowds/path_cache.h"

void path_cache_free(PathCache *path_cache) {
  for (size_t i = 0; path_cache->ways && i < crowd_settings(path_cache->scene->model)->targets.count; i++)
    ways_free(&path_cache->ways[i]);
  free(path_cache->ways);
  passages_free(&path_cache->passages);
}

void path_cache_refresh(PathCache *path_cache) {
  const CrowdSettings *crowd = crowd_settings(path_cache->scene->model);
  if (path_cache->layout == path_cache->scene->layout) return;
  path_cache_free(path_cache);
  path_cache->layout = path_cache->scene->layout;
  path_cache->passages = passages_survey(&path_cache->scene->model->building, &crowd->waypoints,
                                         scene_solids(path_cache->scene));
  path_cache->ways = NEW(Ways, crowd->targets.count);
}

const Ways *path_cache_ways(PathCache *path_cache, uint32_t target) {
  Ways *ways = &path_cache->ways[target];
  if (!ways->target)
    *ways =
        ways_find(&path_cache->passages, &crowd_settings(path_cache->scene->model)->targets.items[target]);
  return ways;
}
