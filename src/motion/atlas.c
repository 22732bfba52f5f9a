#include "motion/atlas.h"

void atlas_free(Atlas *atlas) {
  for (size_t i = 0; atlas->ways && i < atlas->scene->model->situation.targets.count; i++)
    ways_free(&atlas->ways[i]);
  free(atlas->ways);
  passages_free(&atlas->passages);
}

void atlas_refresh(Atlas *atlas) {
  const Situation *situation = &atlas->scene->model->situation;
  if (atlas->layout == atlas->scene->layout) return;
  atlas_free(atlas);
  atlas->layout = atlas->scene->layout;
  atlas->passages = passages_survey(&situation->building, &situation->waypoints, scene_solids(atlas->scene));
  atlas->ways = NEW(Ways, situation->targets.count);
}

const Ways *atlas_ways(Atlas *atlas, uint32_t target) {
  Ways *ways = &atlas->ways[target];
  if (!ways->target)
    *ways = ways_find(&atlas->passages, &atlas->scene->model->situation.targets.items[target]);
  return ways;
}
