// Vectors in the plane of a floor or of a network of roads.
#pragma once

#include "base/vector.h"

// Input files may have no point beyond this.
#define FARTHEST_COORDINATE 1e15

typedef struct {
  double x, y;
} Vec2;

static inline Vec2 vec2(double x, double y) {
  return (Vec2){x, y};
}
static inline Vec2 vec2_of(Vec point) {
  return (Vec2){point.x, point.y};
}
static inline Vec2 vec2_sub(Vec2 a, Vec2 b) {
  return (Vec2){a.x - b.x, a.y - b.y};
}
static inline Vec2 vec2_scale(Vec2 a, double factor) {
  return (Vec2){a.x * factor, a.y * factor};
}
static inline Vec2 vec2_add_scaled(Vec2 a, Vec2 b, double factor) {
  return (Vec2){a.x + b.x * factor, a.y + b.y * factor};
}
static inline double vec2_dot(Vec2 a, Vec2 b) {
  return a.x * b.x + a.y * b.y;
}
// Positive if `b` points to the left of `a`.
static inline double vec2_cross(Vec2 a, Vec2 b) {
  return a.x * b.y - a.y * b.x;
}
static inline Vec2 vec2_left(Vec2 a) {
  return (Vec2){-a.y, a.x};
}
static inline double vec2_length(Vec2 a) {
  return sqrt(vec2_dot(a, a));
}
static inline double vec2_distance(Vec2 a, Vec2 b) {
  return vec2_length(vec2_sub(a, b));
}
// The zero vector stays zero.
static inline Vec2 vec2_unit(Vec2 a) {
  double length = vec2_length(a);
  return length > 0 ? (Vec2){a.x / length, a.y / length} : a;
}
