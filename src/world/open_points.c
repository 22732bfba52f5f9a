// Draws points evenly from the part of a region that the walls leave open.
#include "world/floor_points.h"
#include "world/walls.h"

enum { MAX_TRIES = 1000000 };

Bounds walls_open_bounds(const Model *model, int region) {
  Bounds bounds = {model->box.origin, vec_add(model->box.origin, model->box.size)};
  if (region != NO_INDEX)
    bounds = bounds_intersection(bounds, region_bounds(model->regions.items[region].shape));
  return bounds_intersection(bounds, model->within_walls);
}

static bool draw_in_bounds(const Model *model, Bounds bounds, RandomBits bits, Vec *point) {
  for (int axis = 0; axis < model->box.dimensions; axis++)
    point->at[axis] = bounds.low.at[axis] + bounds_size(bounds).at[axis] * random_fraction(bits.v[axis]);
  return !model_has_floors(model) || floor_points_draw(model, bounds, bits, point);
}

static bool draw_in_cover(const Model *model, const Cover *cover, RandomBits bits, Vec *point) {
  Vec shares = vec(random_fraction(bits.v[0]), random_fraction(bits.v[1]), random_fraction(bits.v[2]));
  return cover_draw(cover, random_fraction(bits.v[3]), shares, point) &&
         (!model_has_floors(model) ||
          floor_points_settle(model, building_floor_at(&model->building, point->z), point));
}

bool walls_random_point(const Model *model, int region, RandomKey key, uint64_t id, Vec *point) {
  const SparsePlace *sparse = model_sparse_place(model, region);
  Bounds bounds = walls_open_bounds(model, region);
  double volume = sparse ? sparse->cover.volume : bounds_volume(bounds, model->box.dimensions);
  *point = vec(0, 0, 0);
  for (uint64_t try = 0; try < MAX_TRIES && volume > 0; try++) {
    RandomBits bits = random_bits(key, id, try);
    if (!(sparse ? draw_in_cover(model, &sparse->cover, bits, point)
                 : draw_in_bounds(model, bounds, bits, point)))
      continue;
    *point = box_point(&model->box, box_position(&model->box, *point, 0));
    if ((region == NO_INDEX || region_contains(model->regions.items[region].shape, *point)) &&
        walls_allow(model, *point))
      return true;
  }
  return false;
}
