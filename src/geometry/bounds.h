// Axis-aligned bounding boxes.
#pragma once

#include "base/memory.h"
#include "base/vector.h"

typedef struct {
  Vec low, high;
} Bounds;

// Shares of the way along a segment.
typedef LIST(double) Cuts;
// The numbers of some facets of a mesh, or edges of a polygon.
typedef LIST(uint32_t) FacetList;

// Unlike fmin and fmax, these compile to one instruction.
static inline double lesser_of(double a, double b) {
  return a < b ? a : b;
}
static inline double greater_of(double a, double b) {
  return a > b ? a : b;
}

static inline Bounds bounds_empty(void) {
  return (Bounds){vec(INFINITY, INFINITY, INFINITY), vec(-INFINITY, -INFINITY, -INFINITY)};
}
static inline Bounds bounds_union(Bounds a, Bounds b) {
  return (Bounds){
      vec(lesser_of(a.low.x, b.low.x), lesser_of(a.low.y, b.low.y), lesser_of(a.low.z, b.low.z)),
      vec(greater_of(a.high.x, b.high.x), greater_of(a.high.y, b.high.y), greater_of(a.high.z, b.high.z))};
}
static inline Bounds bounds_include(Bounds bounds, Vec point) {
  return bounds_union(bounds, (Bounds){point, point});
}
// Flat along an axis on which the two do not overlap.
static inline Bounds bounds_intersection(Bounds a, Bounds b) {
  for (int axis = 0; axis < 3; axis++) {
    a.low.at[axis] = greater_of(a.low.at[axis], b.low.at[axis]);
    a.high.at[axis] = greater_of(a.low.at[axis], lesser_of(a.high.at[axis], b.high.at[axis]));
  }
  return a;
}
static inline Bounds bounds_widen(Bounds bounds, Vec margin) {
  return (Bounds){vec_sub(bounds.low, margin), vec_add(bounds.high, margin)};
}
static inline Vec bounds_size(Bounds bounds) {
  return vec_sub(bounds.high, bounds.low);
}
static inline Vec bounds_centre(Bounds bounds) {
  return vec_scale(vec_add(bounds.low, bounds.high), 0.5);
}
static inline double bounds_diagonal(Bounds bounds) {
  return vec_length(bounds_size(bounds));
}
// Area, in two dimensions.
static inline double bounds_volume(Bounds bounds, int dimensions) {
  Vec size = bounds_size(bounds);
  return size.x * size.y * (dimensions == 3 ? size.z : 1);
}
// The square of the distance to a point, which is 0 inside.
static inline double bounds_gap_squared(const Bounds *bounds, Vec point) {
  Vec nearest = vec(greater_of(bounds->low.x, lesser_of(bounds->high.x, point.x)),
                    greater_of(bounds->low.y, lesser_of(bounds->high.y, point.y)),
                    greater_of(bounds->low.z, lesser_of(bounds->high.z, point.z)));
  Vec gap = vec_sub(point, nearest);
  return vec_dot(gap, gap);
}
static inline bool bounds_meet(Bounds a, Bounds b) {
  bool meet = true;
  for (int axis = 0; axis < 3; axis++)
    meet &= a.low.at[axis] <= b.high.at[axis] && b.low.at[axis] <= a.high.at[axis];
  return meet;
}
static inline bool bounds_hold(Bounds outer, Bounds inner) {
  return bounds_gap_squared(&outer, inner.low) == 0 && bounds_gap_squared(&outer, inner.high) == 0;
}
// Narrows a range of shares of the way to those within the bounds. False if none is left.
static inline bool bounds_clip(const Bounds *bounds, Vec from, Vec way, double *first, double *last) {
  for (int axis = 0; axis < 3; axis++) {
    double below = bounds->low.at[axis] - from.at[axis], above = bounds->high.at[axis] - from.at[axis];
    if (way.at[axis] == 0) {
      if (below > 0 || above < 0) return false;
      continue;
    }
    *first = greater_of(*first, (way.at[axis] > 0 ? below : above) / way.at[axis]);
    *last = lesser_of(*last, (way.at[axis] > 0 ? above : below) / way.at[axis]);
  }
  return *first <= *last;
}

// The axis of the component that is largest in size.
static inline int dominant_axis(Vec a) {
  int axis = fabs(a.y) > fabs(a.x);
  return fabs(a.z) > fabs(a.at[axis]) ? 2 : axis;
}
// Some unit vector at right angles to `a`, and in the xy plane if `a` is.
static inline Vec perpendicular_to(Vec a) {
  return vec_unit(dominant_axis(a) == 2 ? vec(0, -a.z, a.y) : vec(-a.y, a.x, 0));
}
