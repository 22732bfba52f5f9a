// The box, and positions as 32-bit fixed point across it. A periodic axis uses the whole range, so wrapping
// is free. A walled axis uses the lower half, so that a difference never wraps.
#pragma once

#include "base/vector.h"
#include "state/table.h"

#include <stdint.h>

typedef struct {
  int dimensions;
  bool periodic[3];
  Vec origin, size; // size.z is 0 in two dimensions
  Vec quantum;      // the length of one unit of a coordinate
  Vec per_length;   // its inverse, or 0 on an unused axis
  float narrow_quantum[3];
} Box;

// The radius rides along so that one load gives all that a contact test needs.
typedef struct {
  uint32_t at[3];
  float radius;
} Position;

extern const Layout POSITION_LAYOUT[];

// A difference of positions in quanta that has not been wrapped, and so may be longer than the box.
typedef struct {
  int64_t at[3];
} Span;

#define WALLED_LIMIT INT32_MAX // the last coordinate on a walled axis

Box box_create(int dimensions, Vec origin, Vec size, const bool periodic[3]);
double box_volume(const Box *box);
bool box_contains(const Box *box, Vec point);
// Wraps on periodic axes and clamps on walled ones. The point must be finite.
Position box_position(const Box *box, Vec point, float radius);

static inline Vec box_point(const Box *box, Position position) {
  return vec(box->origin.x + position.at[0] * box->quantum.x, box->origin.y + position.at[1] * box->quantum.y,
             box->origin.z + position.at[2] * box->quantum.z);
}

// The shortest way from one place to another.
static inline Span position_span(Position from, Position to) {
  return (Span){
      {(int32_t)(to.at[0] - from.at[0]), (int32_t)(to.at[1] - from.at[1]), (int32_t)(to.at[2] - from.at[2])}};
}
static inline Position position_shift(Position position, Span span) {
  for (int axis = 0; axis < 3; axis++) position.at[axis] += (uint32_t)span.at[axis];
  return position;
}
static inline Span span_add(Span a, Span b) {
  return (Span){{a.at[0] + b.at[0], a.at[1] + b.at[1], a.at[2] + b.at[2]}};
}
static inline Span span_sub(Span a, Span b) {
  return (Span){{a.at[0] - b.at[0], a.at[1] - b.at[1], a.at[2] - b.at[2]}};
}
static inline Vec box_span_length(const Box *box, Span span) {
  return vec((double)span.at[0] * box->quantum.x, (double)span.at[1] * box->quantum.y,
             (double)span.at[2] * box->quantum.z);
}
static inline Span box_span(const Box *box, Vec offset) {
  return (Span){{llrint(offset.x * box->per_length.x), llrint(offset.y * box->per_length.y),
                 llrint(offset.z * box->per_length.z)}};
}
static inline Vec box_offset(const Box *box, Position from, Position to) {
  return box_span_length(box, position_span(from, to));
}

// The same arithmetic as the vector kernels, bit for bit.
static inline bool box_touching(const Box *box, Position a, Position b) {
  float d[3], reach = a.radius + b.radius;
  for (int axis = 0; axis < 3; axis++)
    d[axis] = (float)(int32_t)(b.at[axis] - a.at[axis]) * box->narrow_quantum[axis];
  return d[0] * d[0] + d[1] * d[1] + d[2] * d[2] < reach * reach;
}

// At least `length` in quanta, allowing for rounding in single precision; at most half the range.
static inline uint32_t box_reach(const Box *box, int axis, double length) {
  double quanta = length * box->per_length.at[axis] * (1 + 1e-5) + 2;
  return quanta < 0x1p31 ? (uint32_t)quanta : UINT32_C(1) << 31;
}
