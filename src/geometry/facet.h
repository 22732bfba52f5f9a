// A triangle in local coordinates, in which distances are quick to find and stay accurate if it is a sliver.
#pragma once

#include "formats/stl.h"
#include "geometry/bounds.h"

// The corners are at (0, 0), (base, 0) and the apex. The base is the longest side, so the apex stands over
// it.
typedef struct {
  Vec origin, normal, along, up;
  double base, apex_x, apex_y;
  double left_inverse, right_inverse; // of the squared lengths of the other two sides
} Facet;

// The best candidate so far in a search for the facet nearest to a point.
typedef struct {
  const Facet *facet; // NULL while none is nearer than the search's limit
  double squared;
} Nearest;

Facet facet_create(const Triangle *triangle);
// The shortest vector from the facet to the point.
Vec facet_offset(const Facet *facet, Vec point);

typedef enum { CROSSING_NO, CROSSING_YES, CROSSING_UNSURE } Crossing;
// Whether a segment passes through the facet, if that holds even with lengths wrong by `tolerance`.
Crossing facet_crossing(const Facet *facet, const Vec *from, const Vec *to, double tolerance);

static inline double facet_height(const Facet *facet, Vec point) {
  return vec_dot(vec_sub(point, facet->origin), facet->normal);
}

static inline bool facet_covers(const Facet *facet, double x, double y) {
  return (y > 0) & (x > 0) & (x < facet->base) & (x * facet->apex_y > y * facet->apex_x) &
         ((facet->base - x) * facet->apex_y > y * (facet->base - facet->apex_x));
}

// The shortest vector to (x, y) from the side between (0, 0) and (end_x, end_y). The share is clamped with
// absolute values, because compilers would make branches of comparisons, and those are unpredictable here.
static inline Vec side_offset(double x, double y, double end_x, double end_y, double inverse) {
  double share = (x * end_x + y * end_y) * inverse;
  share = 0.5 * (share + fabs(share));
  share -= 0.5 * ((share - 1) + fabs(share - 1));
  return vec(x - share * end_x, y - share * end_y, 0);
}

// The shortest vectors to a point in the facet's plane from each of its sides.
typedef struct {
  Vec base, left, right;
} SideOffsets;

static inline SideOffsets facet_side_offsets(const Facet *facet, double x, double y) {
  double past = x - facet->base;
  return (SideOffsets){
      vec(0.5 * ((x - fabs(x)) + (past + fabs(past))), y, 0),
      side_offset(x, y, facet->apex_x, facet->apex_y, facet->left_inverse),
      side_offset(past, y, facet->apex_x - facet->base, facet->apex_y, facet->right_inverse)};
}

static inline double planar_square(Vec a) {
  return a.x * a.x + a.y * a.y;
}

static inline double facet_outline_squared(const Facet *facet, double x, double y) {
  SideOffsets sides = facet_side_offsets(facet, x, y);
  return lesser_of(planar_square(sides.base),
                   lesser_of(planar_square(sides.left), planar_square(sides.right)));
}

static inline double facet_distance_squared(const Facet *facet, Vec point) {
  Vec offset = vec_sub(point, facet->origin);
  double x = vec_dot(offset, facet->along), y = vec_dot(offset, facet->up),
         height = vec_dot(offset, facet->normal);
  return height * height + (facet_covers(facet, x, y) ? 0 : facet_outline_squared(facet, x, y));
}

static inline void nearest_consider(Nearest *nearest, const Facet *facet, Vec point) {
  double height = facet_height(facet, point);
  if (height * height >= nearest->squared) return;
  double squared = facet_distance_squared(facet, point);
  if (squared < nearest->squared) *nearest = (Nearest){facet, squared};
}
