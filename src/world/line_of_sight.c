// Tests straight lines against walls and objects.
#include "world/line_of_sight.h"

#include "geometry/sight.h"

// As a share of the line. A wall that is thinner than this may be missed.
static const double least_stride = 1e-3;

Vec line_of_sight_offset(const Box *box, Vec from, Vec to) {
  Vec way = vec_sub(to, from);
  for (int axis = 0; axis < box->dimensions; axis++)
    if (box->periodic[axis]) way.at[axis] -= box->size.at[axis] * round(way.at[axis] / box->size.at[axis]);
  return way;
}

static Vec wrapped(const Box *box, Vec point) {
  for (int axis = 0; axis < box->dimensions; axis++)
    if (box->periodic[axis])
      point.at[axis] -=
          box->size.at[axis] * floor((point.at[axis] - box->origin.at[axis]) / box->size.at[axis]);
  return point;
}

// Regions do not wrap, so a distance says nothing of what lies beyond a seam.
static double to_next_seam(const Box *box, Vec point, Vec direction) {
  double distance = INFINITY;
  for (int axis = 0; axis < box->dimensions; axis++)
    if (box->periodic[axis] && direction.at[axis] != 0)
      distance = fmin(
          distance, (box->origin.at[axis] + (direction.at[axis] > 0) * box->size.at[axis] - point.at[axis]) /
                        direction.at[axis]);
  return distance;
}

// Strides as far as the surface is away. The last stride is left out, so that a point on a wall can be seen.
static int count_crossings(const Model *model, const Wall *wall, Vec from, Vec way) {
  const Region *region = model->regions.items[wall->region].shape,
               *opening = wall->except == NO_INDEX ? NULL : model->regions.items[wall->except].shape;
  double length = vec_length(way), least = least_stride * length;
  Vec direction = vec_unit(way);
  int crossings = 0;
  bool was_inside = false;
  for (double along = 0; along < length - least / 2;) {
    Vec point = wrapped(&model->box, vec_add(from, vec_scale(direction, along)));
    double limit = fmax(fmin(length - along, to_next_seam(&model->box, point, direction)), least),
           distance = region_distance(region, point, limit, NULL);
    crossings += along > 0 && (distance < 0) != was_inside && !(opening && region_contains(opening, point));
    was_inside = distance < 0;
    along += fmax(fmin(fabs(distance), limit), least);
  }
  return crossings;
}

// Going into a solid and out again counts as one wall.
static int count_model_walls(const Model *model, Vec from, Vec to) {
  int count = 0;
  for (size_t i = 0; i < model->walls.count; i++)
    count +=
        (count_crossings(model, &model->walls.items[i], from, line_of_sight_offset(&model->box, from, to)) +
         1) /
        2;
  return count;
}

void line_of_sight_test(const World *world, int object, Vec from, const Points *points, double *results) {
  const Model *model = world->model;
  if (model_has_floors(model)) {
    sight_of_points(&model->building, (Barriers){world->scene.opaque, object}, from, points, results);
    return;
  }
  for (size_t i = 0; i < points->count; i++)
    results[i] =
        vec_is_finite(points_get(points, i)) && line_of_sight_is_clear(world, from, points_get(points, i));
}

bool line_of_sight_is_clear(const World *world, Vec from, Vec to) {
  const Model *model = world->model;
  return model_has_floors(model)
             ? building_in_sight(&model->building, (Barriers){world->scene.opaque, NO_OWNER}, from, to)
             : count_model_walls(world->model, from, to) == 0;
}

int line_of_sight_count_walls(const World *world, Vec from, Vec to) {
  const Model *model = world->model;
  return model_has_floors(model)
             ? building_count_walls(&model->building, scene_solids(&world->scene), from, to)
             : count_model_walls(world->model, from, to);
}
