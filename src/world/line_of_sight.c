// Tests straight lines against walls and objects.
#include "world/line_of_sight.h"

#include "world/walls.h"

Vec line_of_sight_offset(const Box *box, Vec from, Vec to) {
  Vec way = vec_sub(to, from);
  for (int axis = 0; axis < box->dimensions; axis++)
    if (box->periodic[axis]) way.at[axis] -= box->size.at[axis] * round(way.at[axis] / box->size.at[axis]);
  return way;
}

// A surface at either end does not count, so that a point on a wall can be seen although it is rounded.
static int count_crossings(const Model *model, const Wall *wall, Vec from, Vec way, Cuts *cuts) {
  double margin = 1e-6 + 4 * vec_length(model->box.quantum) / vec_length(way);
  int crossings = 0;
  region_crossings(model->regions.items[wall->region].shape, from, way, cuts);
  for (size_t i = 0; i < cuts->count; i++)
    crossings += cuts->items[i] > margin && cuts->items[i] < 1 - margin &&
                 (wall->except == NO_INDEX || !region_contains(model->regions.items[wall->except].shape,
                                                               vec_add_scaled(from, way, cuts->items[i])));
  return crossings;
}

// Going into a solid and out again counts as one wall.
static int count_model_walls(const Model *model, Vec from, Vec to) {
  Vec way = line_of_sight_offset(&model->box, from, to);
  Cuts cuts = {0};
  int count = 0;
  SolidCursor nearby = walls_within(model, vec_add_scaled(from, way, 0.5), vec_length(way) / 2);
  for (const Wall *wall; (wall = walls_next(model, &nearby));)
    count += (count_crossings(model, wall, from, way, &cuts) + 1) / 2;
  free(cuts.items);
  return count;
}

static bool is_clear_but_for(const World *world, int object, Vec from, Vec to) {
  const Model *model = world->model;
  return model_has_floors(model)
             ? building_in_sight(&model->building, (Barriers){world->scene.opaque, object}, from, to)
             : count_model_walls(world->model, from, to) == 0;
}

void line_of_sight_test(const World *world, int object, const Row *rows, const Points *points,
                        double *results) {
  for (size_t i = 0; i < points->count; i++)
    results[i] = vec_is_finite(points_get(points, i)) &&
                 is_clear_but_for(world, object, box_point(world->box, world->agents.position[rows[i]]),
                                  points_get(points, i));
}

bool line_of_sight_is_clear(const World *world, Vec from, Vec to) {
  return is_clear_but_for(world, NO_OWNER, from, to);
}

int line_of_sight_count_walls(const World *world, Vec from, Vec to, int most) {
  const Model *model = world->model;
  return model_has_floors(model)
             ? building_count_walls(&model->building, scene_solids(&world->scene), from, to, most)
             : count_model_walls(world->model, from, to);
}
