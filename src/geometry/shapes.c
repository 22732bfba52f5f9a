#include "geometry/shapes.h"

double ball_distance(const Ball *ball, Vec point, Vec *outward) {
  Vec offset = vec_sub(point, ball->centre);
  double length = vec_length(offset);
  if (outward) *outward = length > 0 ? vec_scale(offset, 1 / length) : vec(1, 0, 0);
  return length - ball->radius;
}

double box_distance(const Bounds *box, int dimensions, Vec point, Vec *outward) {
  Vec beyond = vec(0, 0, 0), face = beyond;
  double to_face = -INFINITY;
  for (int axis = 0; axis < dimensions; axis++) {
    double below = box->low.at[axis] - point.at[axis], above = point.at[axis] - box->high.at[axis];
    double excess = greater_of(below, above), side = above > below ? 1 : -1;
    beyond.at[axis] = side * greater_of(excess, 0);
    if (excess <= to_face) continue;
    to_face = excess;
    face = vec(axis == 0 ? side : 0, axis == 1 ? side : 0, axis == 2 ? side : 0);
  }
  double outside = to_face > 0 ? vec_length(beyond) : 0;
  if (outward) *outward = outside > 0 ? vec_scale(beyond, 1 / outside) : face;
  return outside > 0 ? outside : to_face;
}

// On the axis, what is left of the offset is rounding error, which may point anywhere.
static Vec cylinder_side_normal(const Cylinder *cylinder, Vec across, double spread, double along) {
  return spread > 1e-12 * fabs(along) ? vec_scale(across, 1 / spread) : perpendicular_to(cylinder->axis);
}

double cylinder_distance(const Cylinder *cylinder, Vec point, Vec *outward) {
  Vec offset = vec_sub(point, cylinder->from);
  double along = vec_dot(offset, cylinder->axis);
  Vec across = vec_add_scaled(offset, cylinder->axis, -along);
  double spread = vec_length(across), to_side = spread - cylinder->radius;
  double to_end = greater_of(-along, along - cylinder->length);
  bool faces_rim = to_side > 0 && to_end > 0;
  double distance = faces_rim ? sqrt(to_side * to_side + to_end * to_end) : greater_of(to_side, to_end);
  if (!outward) return distance;
  Vec side = cylinder_side_normal(cylinder, across, spread, along);
  Vec end = vec_scale(cylinder->axis, 2 * along > cylinder->length ? 1 : -1);
  if (faces_rim)
    *outward = vec_unit(vec_add_scaled(vec_scale(side, to_side), end, to_end));
  else
    *outward = to_side > to_end ? side : end;
  return distance;
}
