// The developed profile of a duct's cross-section: the solution of Poisson's equation with a unit source,
// which is 0 on the rim.
#pragma once

#include "base/vec2.h"

#include <stddef.h>

// Whether a point of the plane is in the cross-section.
typedef struct {
  bool (*holds)(void *context, Vec2 point);
  void *context;
} DuctSection;

// All zeros is a profile that is 1 everywhere.
typedef struct {
  Vec2 low;
  double step;
  size_t count[2];
  double *values; // at nodes. Those just beyond the rim are negative, so that it is met between nodes
} DuctProfile;

// The rectangle may have no height, for a duct in two dimensions. Where the section reaches its edge, the
// profile is mirrored. It is uniform if there is no rim, or no node in the section. Release `values` with
// free().
DuctProfile profile_solve(DuctSection section, Vec2 low, Vec2 high);
double profile_at(const DuctProfile *profile, Vec2 point);
