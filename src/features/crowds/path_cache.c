// Keeps the shortest paths to each target, until the scene changes.
#include "features/crowds/path_cache.h"

static void forget_ways(PathCache *path_cache) {
  for (size_t i = 0; path_cache->ways && i < crowd_settings(path_cache->scene->model)->targets.count; i++)
    ways_free(&path_cache->ways[i]);
  free(path_cache->ways);
}

void path_cache_free(PathCache *path_cache) {
  forget_ways(path_cache);
  passages_free(&path_cache->passages);
}

static bool has_one_layout(const Model *model) {
  for (size_t i = 0; i < model->objects.count; i++)
    if (model->objects.items[i].solid && !model->building.fixed[i]) return false;
  return true;
}

void path_cache_refresh(PathCache *path_cache) {
  const Scene *scene = path_cache->scene;
  const CrowdSettings *crowd = crowd_settings(scene->model);
  if (path_cache->layout == scene->layout) return;
  if (path_cache->ways)
    passages_update(&path_cache->passages, scene->solid);
  else
    path_cache->passages = passages_create(&scene->model->building, &crowd->waypoints, scene->solid);
  forget_ways(path_cache);
  path_cache->is_lasting = has_one_layout(scene->model);
  path_cache->layout = scene->layout;
  path_cache->ways = NEW(Ways, crowd->targets.count);
}

Ways *path_cache_ways(PathCache *path_cache, uint32_t target) {
  Ways *ways = &path_cache->ways[target];
  if (!ways->target)
    *ways =
        ways_create(&path_cache->passages, &crowd_settings(path_cache->scene->model)->targets.items[target]);
  return ways;
}
