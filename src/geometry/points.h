// Points as one array for each coordinate, for the queries that take many at once.
#pragma once

#include "base/kernel.h"
#include "base/vector.h"

#include <stddef.h>

// As many as there are bits in a mask. Agents are sorted by place, so that this many usually lie together.
enum { POINTS_BATCH = 64 };

// These arrays, and those of limits and results beside them, must have room for points_padded(count) items.
// What lies in the padding does not matter, and results overwrite it.
typedef struct {
  const double *at[3];
  size_t count;
} Points;

// Loops of this length need no slow ending for the last few points.
static inline size_t points_padded(size_t count) {
  return (count + MAX_LANES - 1) & ~(size_t)(MAX_LANES - 1);
}

// A bit for each point of a batch that is not empty.
static inline uint64_t points_mask(size_t count) {
  return UINT64_MAX >> (POINTS_BATCH - count);
}

static inline Vec points_get(const Points *points, size_t index) {
  return vec(points->at[0][index], points->at[1][index], points->at[2][index]);
}

// Up to POINTS_BATCH of them.
static inline Points points_batch(const Points *points, size_t first) {
  size_t rest = points->count - first;
  return (Points){{points->at[0] + first, points->at[1] + first, points->at[2] + first},
                  rest < POINTS_BATCH ? rest : POINTS_BATCH};
}
