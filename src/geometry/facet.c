// Distances from a point to a triangle, and crossings of it.
#include "geometry/facet.h"

static int triangle_longest_side(const Triangle *triangle) {
  Vec lengths;
  for (int i = 0; i < 3; i++)
    lengths.at[i] = vec_length(vec_sub(triangle->corners[(i + 1) % 3], triangle->corners[i]));
  return dominant_axis(lengths);
}

static Vec remove_component(Vec a, Vec unit) {
  return vec_add_scaled(a, unit, -vec_dot(a, unit));
}

static double inverse_square(double x, double y) {
  double square = x * x + y * y;
  return square > 1e-200 ? 1 / square : 0;
}

Facet facet_create(const Triangle *triangle) {
  int first = triangle_longest_side(triangle);
  Facet facet = {.origin = triangle->corners[first]};
  Vec base = vec_sub(triangle->corners[(first + 1) % 3], facet.origin);
  Vec apex = vec_sub(triangle->corners[(first + 2) % 3], facet.origin);
  facet.base = vec_length(base);
  facet.along = facet.base > 0 ? vec_unit(base) : vec(1, 0, 0);
  // Twice, because in a sliver the first result is mostly rounding error.
  Vec rise = remove_component(remove_component(apex, facet.along), facet.along);
  facet.up = vec_length(rise) > 1e-15 * facet.base ? vec_unit(rise) : perpendicular_to(facet.along);
  facet.normal = vec_cross(facet.along, facet.up);
  facet.apex_x = vec_dot(apex, facet.along);
  facet.apex_y = vec_length(rise);
  facet.left_inverse = inverse_square(facet.apex_x, facet.apex_y);
  facet.right_inverse = inverse_square(facet.base - facet.apex_x, facet.apex_y);
  return facet;
}

Vec facet_offset(const Facet *facet, Vec point) {
  Vec offset = vec_sub(point, facet->origin), rise = vec_scale(facet->normal, vec_dot(offset, facet->normal));
  double x = vec_dot(offset, facet->along), y = vec_dot(offset, facet->up);
  if (facet_covers(facet, x, y)) return rise;
  SideOffsets sides = facet_side_offsets(facet, x, y);
  Vec shortest = planar_square(sides.left) < planar_square(sides.right) ? sides.left : sides.right;
  if (planar_square(sides.base) < planar_square(shortest)) shortest = sides.base;
  return vec_add_scaled(vec_add_scaled(rise, facet->along, shortest.x), facet->up, shortest.y);
}

Crossing facet_crossing(const Facet *facet, const Vec *from, const Vec *to, double tolerance) {
  double start = facet_height(facet, *from), end = facet_height(facet, *to);
  if (lesser_of(fabs(start), fabs(end)) <= tolerance) return CROSSING_UNSURE;
  if ((start > 0) == (end > 0)) return CROSSING_NO;
  Vec slope = vec_scale(vec_sub(*to, *from), 1 / (start - end));
  Vec hit = vec_add_scaled(vec_sub(*from, facet->origin), slope, start);
  double x = vec_dot(hit, facet->along), y = vec_dot(hit, facet->up);
  // The flatter the segment, the farther an error in height moves the hit.
  if (facet_outline_squared(facet, x, y) <= 4 * tolerance * tolerance * vec_dot(slope, slope))
    return CROSSING_UNSURE;
  return facet_covers(facet, x, y) ? CROSSING_YES : CROSSING_NO;
}
