#include "features/crowds/path_cache.h"

void atlas_free(Atlas *atlas) {
  for (size_t i = 0; atlas->ways && i < crowd_settings(atlas->scene->model)->targets.count; i++)
    ways_free(&atlas->ways[i]);
  free(atlas->ways);
  passages_free(&atlas->passages);
}

void atlas_refresh(Atlas *atlas) {
  const CrowdSettings *crowd = crowd_settings(atlas->scene->model);
  if (atlas->layout == atlas->scene->layout) return;
  atlas_free(atlas);
  atlas->layout = atlas->scene->layout;
  atlas->passages =
      passages_survey(&atlas->scene->model->building, &crowd->waypoints, scene_solids(atlas->scene));
  atlas->ways = NEW(Ways, crowd->targets.count);
}

const Ways *atlas_ways(Atlas *atlas, uint32_t target) {
  Ways *ways = &atlas->ways[target];
  if (!ways->target)
    *ways = ways_find(&atlas->passages, &crowd_settings(atlas->scene->model)->targets.items[target]);
  return ways;
}
