#include "space/walls.h"

enum { MOST_TRIES = 1000000, MOST_PUSHES = 3, MOST_STRIDES = 32 };

static const Region *shape(const Model *model, int region) {
  return model->regions.items[region].shape;
}

static bool in_opening(const Model *model, const Wall *wall, Vec point) {
  return wall->except != NO_INDEX && region_contains(shape(model, wall->except), point);
}

bool walls_allow(const Model *model, Vec point) {
  for (const Wall *wall = model->walls.items; wall && wall < model->walls.items + model->walls.count; wall++)
    if (region_contains(shape(model, wall->region), point) != wall->keeps_inside &&
        !in_opening(model, wall, point))
      return false;
  return box_contains(&model->box, point);
}

bool walls_could_hold(const Model *model, Vec point) {
  for (size_t i = 0; i < model->walls.count; i++) {
    const Wall *wall = &model->walls.items[i];
    if (wall->except == NO_INDEX && region_contains(shape(model, wall->region), point) != wall->keeps_inside)
      return false;
  }
  return box_contains(&model->box, point);
}

static Bounds sampled_bounds(const Model *model, int region) {
  Bounds bounds = {model->box.origin, vec_add(model->box.origin, model->box.size)};
  if (region != NO_INDEX) bounds = bounds_intersection(bounds, region_bounds(shape(model, region)));
  for (size_t i = 0; i < model->walls.count; i++) {
    const Wall *wall = &model->walls.items[i];
    if (wall->keeps_inside && wall->except == NO_INDEX)
      bounds = bounds_intersection(bounds, region_bounds(shape(model, wall->region)));
  }
  return bounds;
}

bool walls_random_point(const Model *model, int region, RandomKey key, uint64_t id, Vec *point) {
  Bounds bounds = sampled_bounds(model, region);
  Vec size = bounds_size(bounds);
  *point = vec(0, 0, 0);
  for (uint64_t try = 0; try < MOST_TRIES && bounds_volume(bounds, model->box.dimensions) > 0; try++) {
    RandomBits bits = random_bits(key, id, try);
    for (int axis = 0; axis < model->box.dimensions; axis++)
      point->at[axis] = bounds.low.at[axis] + size.at[axis] * random_fraction(bits.v[axis]);
    *point = box_point(&model->box, box_place(&model->box, *point, 0));
    if ((region == NO_INDEX || region_contains(shape(model, region), *point)) && walls_allow(model, *point))
      return true;
  }
  return false;
}

// An agent without size must still stay clear of the rounding of positions.
static double clearance_for(const Box *box, double radius) {
  return greater_of(radius, 8 * (box->quantum.x + box->quantum.y + box->quantum.z));
}

// 1 if the wall keeps an agent that is at `from` inside its region, and otherwise -1.
static double side_of(const Model *model, const Wall *wall, Vec from) {
  return (wall->except == NO_INDEX ? wall->keeps_inside : region_contains(shape(model, wall->region), from))
             ? 1
             : -1;
}

// Strides along the way, each time as far as the wall is distant, so that a long step cannot skip a thin
// wall.
static Vec first_crossing(const Model *model, const Wall *wall, Vec from, Vec to, double length) {
  double side = side_of(model, wall, from);
  for (double done = 0; done < length;) {
    Vec point = vec_add_scaled(from, vec_sub(to, from), done / length);
    double room = -side * region_distance(shape(model, wall->region), point, length, NULL);
    if (room < 0 && done > 0 && !in_opening(model, wall, point)) return point;
    done += greater_of(lesser_of(room, length), length / MOST_STRIDES);
  }
  return to;
}

// Returns whether the point had to move. `limit` is at least as far as it can be on the wrong side.
static bool push_clear(const Model *model, const Wall *wall, Vec from, Vec *point, double clearance,
                       double limit) {
  Vec outward;
  double distance = region_distance(shape(model, wall->region), *point, limit, &outward);
  if (fabs(distance) >= limit || in_opening(model, wall, *point)) return false;
  double side = side_of(model, wall, from), depth = clearance + side * distance;
  if (depth > 0) *point = vec_add_scaled(*point, outward, -side * depth);
  return depth > 0;
}

static bool has_crossed(const Model *model, Vec from, Vec point) {
  point = box_point(&model->box, box_place(&model->box, point, 0));
  for (size_t i = 0; i < model->walls.count; i++) {
    const Wall *wall = &model->walls.items[i];
    if (region_contains(shape(model, wall->region), point) != (side_of(model, wall, from) > 0) &&
        !in_opening(model, wall, point))
      return true;
  }
  return false;
}

// In a corner, each push may undo another; an agent that they leave on the wrong side goes back.
static Vec push_clear_of_all(const Model *model, Vec from, Vec point, double clearance, double limit) {
  bool pushed = false;
  for (size_t round = 0; round < (model->walls.count > 1 ? MOST_PUSHES : 1) && pushed == (round > 0); round++)
    for (size_t i = 0; i < model->walls.count; i++)
      pushed |= push_clear(model, &model->walls.items[i], from, &point, clearance, limit);
  return pushed && has_crossed(model, from, point) ? from : point;
}

Vec walls_stop(const Model *model, Vec from, Vec to, double radius) {
  double clearance = clearance_for(&model->box, radius), length = vec_length(vec_sub(to, from));
  // Across a periodic seam, walls are met where the agent comes out.
  Vec wrapped = box_point(&model->box, box_place(&model->box, to, 0));
  if (vec_length(vec_sub(wrapped, to)) > length + clearance) {
    Vec landed = walls_land(model, from, wrapped, radius);
    return vec_length(vec_sub(landed, wrapped)) > length + clearance ? from
                                                                     : vec_add(to, vec_sub(landed, wrapped));
  }
  for (size_t i = 0; length > clearance && i < model->walls.count; i++)
    to = first_crossing(model, &model->walls.items[i], from, to, vec_length(vec_sub(to, from)));
  return push_clear_of_all(model, from, to, clearance, greater_of(length, clearance) * TOUCHING_MARGIN);
}

Vec walls_clamp(const Box *box, Vec point, double radius) {
  for (int axis = 0; axis < box->dimensions; axis++) {
    double margin = lesser_of(radius, box->size.at[axis] / 2), low = box->origin.at[axis];
    if (!box->periodic[axis])
      point.at[axis] = greater_of(low + margin, lesser_of(point.at[axis], low + box->size.at[axis] - margin));
  }
  return point;
}

Vec walls_land(const Model *model, Vec from, Vec to, double radius) {
  double clearance = clearance_for(&model->box, radius);
  return push_clear_of_all(model, from, to, clearance, walls_allow(model, to) ? clearance : INFINITY);
}
