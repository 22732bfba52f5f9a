// A bound on a surface within one voxel: two parallel planes between which the surface lies, as seen from
// within the voxel. Where the surface is nearly flat they are close together, so that a dot product tells the
// side and almost the whole distance.
#pragma once

#include "geometry/facet.h"

#include <stdint.h>

// A slope of 1, and a length of one spacing.
enum { SLAB_SLOPE_UNIT = 1 << 14, SLAB_LENGTH_UNIT = 1 << 10 };

// At `offset` from the voxel's centre, a point is at least `outside + slope . offset` outside the surface, if
// that is positive, and at least `inside - slope . offset` inside it, if that is.
typedef struct {
  int16_t outside, inside, slope[3];
} Slab;

// Says nothing about any point.
#define SLAB_UNKNOWN ((Slab){.outside = INT16_MIN, .inside = INT16_MIN})

// A voxel, and every facet that is the nearest to any of its points, beginning with that of its centre.
typedef struct {
  Vec centre;
  double spacing, slack; // the slack covers rounding
  const Facet *facets;
  const uint32_t *list;
  size_t count;
} SlabSite;

// No surface lies beyond either plane, but the caller must check that what does is on the side claimed.
Slab slab_fit(const SlabSite *site);
// For a voxel that is wholly on one side, and `clearance` spacings from the surface.
Slab slab_flat(bool is_inside, double clearance);

// The offset of the voxel's corner that lies farthest to one side.
static inline Vec slab_corner(const Slab *slab, bool inside) {
  double half = inside ? -0.5 : 0.5;
  return vec_scale(vec(copysign(1, slab->slope[0]), copysign(1, slab->slope[1]), copysign(1, slab->slope[2])),
                   half);
}

// In spacings, like the offset: the signed distance or something nearer to 0.
static inline double slab_estimate(const Slab *slab, Vec offset) {
  double rise = vec_dot(vec(slab->slope[0], slab->slope[1], slab->slope[2]), offset) *
                ((double)SLAB_LENGTH_UNIT / SLAB_SLOPE_UNIT);
  double outside = slab->outside + rise, inside = slab->inside - rise;
  // Absolute values keep the positive parts without a branch.
  return ((outside + fabs(outside)) - (inside + fabs(inside))) * (0.5 / SLAB_LENGTH_UNIT);
}
