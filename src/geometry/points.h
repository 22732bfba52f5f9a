// Points by coordinate, for the queries that take many at once.
#pragma once

#include "base/vector.h"

#include <stddef.h>

// As many as there are bits in a mask. Agents are sorted by place, so that this many usually lie together.
enum { POINTS_BATCH = 64 };

typedef struct {
  const double *at[3];
  size_t count;
} Points;

static inline Vec points_get(const Points *points, size_t index) {
  return vec(points->at[0][index], points->at[1][index], points->at[2][index]);
}

// Up to POINTS_BATCH of them.
static inline Points points_batch(const Points *points, size_t first) {
  size_t rest = points->count - first;
  return (Points){{points->at[0] + first, points->at[1] + first, points->at[2] + first},
                  rest < POINTS_BATCH ? rest : POINTS_BATCH};
}
