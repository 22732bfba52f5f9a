// Exact signed distances to the primitive solids. `outward` may be NULL. In two dimensions every z must be 0.
#pragma once

#include "geometry/bounds.h"

typedef struct {
  Vec centre;
  double radius;
} Ball;

typedef struct {
  Vec from, axis; // the axis has unit length
  double length, radius;
} Cylinder;

// Inline, so that a loop over points that wants no direction is vectorised.
#define SHAPE static inline __attribute__((always_inline))

SHAPE double ball_distance(const Ball *ball, Vec point, Vec *outward) {
  Vec offset = vec_sub(point, ball->centre);
  double length = vec_length(offset);
  if (outward) *outward = length > 0 ? vec_scale(offset, 1 / length) : vec(1, 0, 0);
  return length - ball->radius;
}

// The outward normal of the face that the point is farthest beyond, or least far within.
static inline Vec box_face(Vec excess, Vec sides) {
  int axis = excess.y > excess.x;
  if (excess.z > excess.at[axis]) axis = 2;
  return vec(axis == 0 ? sides.x : 0, axis == 1 ? sides.y : 0, axis == 2 ? sides.z : 0);
}

SHAPE double box_distance(const Bounds *box, int dimensions, Vec point, Vec *outward) {
  Vec below = vec_sub(box->low, point), above = vec_sub(point, box->high);
  Vec excess = vec(greater_of(below.x, above.x), greater_of(below.y, above.y),
                   dimensions == 3 ? greater_of(below.z, above.z) : -INFINITY);
  Vec beyond = vec(greater_of(excess.x, 0), greater_of(excess.y, 0), greater_of(excess.z, 0));
  double outside = vec_length(beyond);
  if (outward) {
    Vec sides = vec(above.x > below.x ? 1 : -1, above.y > below.y ? 1 : -1,
                    dimensions == 2 || above.z > below.z ? 1 : -1);
    *outward = outside > 0
                   ? vec_scale(vec(sides.x * beyond.x, sides.y * beyond.y, sides.z * beyond.z), 1 / outside)
                   : box_face(excess, sides);
  }
  return outside > 0 ? outside : greater_of(excess.z, greater_of(excess.y, excess.x));
}

// On the axis, what is left of the offset is rounding error, which may point anywhere.
static inline Vec cylinder_side_normal(const Cylinder *cylinder, Vec across, double spread, double along) {
  return spread > 1e-12 * fabs(along) ? vec_scale(across, 1 / spread) : perpendicular_to(cylinder->axis);
}

SHAPE double cylinder_distance(const Cylinder *cylinder, Vec point, Vec *outward) {
  Vec offset = vec_sub(point, cylinder->from);
  double along = vec_dot(offset, cylinder->axis);
  Vec across = vec_add_scaled(offset, cylinder->axis, -along);
  double spread = vec_length(across), to_side = spread - cylinder->radius;
  double to_end = greater_of(-along, along - cylinder->length);
  bool faces_rim = lesser_of(to_side, to_end) > 0;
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
