// Vectors in model units. In two dimensions z is 0.
#pragma once

#include <math.h>
#include <stdbool.h>

typedef union {
  struct {
    double x, y, z;
  };
  double at[3];
} Vec;

static inline Vec vec(double x, double y, double z) {
  return (Vec){{x, y, z}};
}
static inline Vec vec_add(Vec a, Vec b) {
  return vec(a.x + b.x, a.y + b.y, a.z + b.z);
}
static inline Vec vec_sub(Vec a, Vec b) {
  return vec(a.x - b.x, a.y - b.y, a.z - b.z);
}
static inline Vec vec_scale(Vec a, double factor) {
  return vec(a.x * factor, a.y * factor, a.z * factor);
}
static inline Vec vec_add_scaled(Vec a, Vec b, double factor) {
  return vec_add(a, vec_scale(b, factor));
}
static inline double vec_dot(Vec a, Vec b) {
  return a.x * b.x + a.y * b.y + a.z * b.z;
}
static inline Vec vec_cross(Vec a, Vec b) {
  return vec(a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x);
}
static inline double vec_length(Vec a) {
  return sqrt(vec_dot(a, a));
}
// The zero vector stays zero.
static inline Vec vec_unit(Vec a) {
  double length = vec_length(a);
  return length > 0 ? vec_scale(a, 1 / length) : a;
}
static inline bool vec_is_zero(Vec a) {
  return a.x == 0 && a.y == 0 && a.z == 0;
}
static inline bool vec_is_finite(Vec a) {
  return isfinite(a.x) && isfinite(a.y) && isfinite(a.z);
}
