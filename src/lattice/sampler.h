// Trilinear interpolation between the eight nodes of a lattice around a point. In two dimensions the stride
// along z is 0, so the upper four are the lower four.
#pragma once

#include "base/vector.h"

#include <stddef.h>

enum { CORNERS = 8 };

// From the lowest corner, in an array with these strides. Bit i of `corner` is the far side along axis i.
static inline ptrdiff_t sampler_offset(const ptrdiff_t stride[3], unsigned corner) {
  return (corner & 1 ? stride[0] : 0) + (corner & 2 ? stride[1] : 0) + (corner & 4 ? stride[2] : 0);
}

static inline double sampler_blend(double a, double b, double share) {
  return a + share * (b - a);
}

// `fraction` is how far the point is from the lowest corner to the highest. Equal values give exactly that
// value.
static inline double sampler_interpolate(const double values[CORNERS], Vec fraction) {
  double lower = sampler_blend(sampler_blend(values[0], values[1], fraction.x),
                               sampler_blend(values[2], values[3], fraction.x), fraction.y);
  double upper = sampler_blend(sampler_blend(values[4], values[5], fraction.x),
                               sampler_blend(values[6], values[7], fraction.x), fraction.y);
  return sampler_blend(lower, upper, fraction.z);
}
