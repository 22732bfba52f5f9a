// Lists of pairs of rows. A list that was made with a skin holds every contact until some agent has drifted
// by half of it.
#pragma once

#include "base/kernel.h"
#include "state/place.h"
#include "state/table.h"

// All zeros is an empty list.
typedef struct {
  RowList first, second;
} Pairs;

typedef struct {
  float distance; // the farthest that any surface has come
  float largest_radius;
} Drift;

static inline void pairs_add(Pairs *pairs, Row first, Row second) {
  LIST_PUSH(pairs->first, first);
  LIST_PUSH(pairs->second, second);
}
// Kernels read whole vectors, so the list must go on with rows that exist.
static inline void pairs_pad(Pairs *pairs) {
  size_t count = pairs->first.count;
  LIST_RESERVE(pairs->first, count + MOST_LANES);
  LIST_RESERVE(pairs->second, count + MOST_LANES);
  for (size_t i = count; i < count + MOST_LANES; i++) pairs->first.items[i] = pairs->second.items[i] = 0;
}
static inline void pairs_free(Pairs *pairs) {
  free(pairs->first.items);
  free(pairs->second.items);
}

// Both lists are padded.
KERNEL_DECLARE(void, pairs_touching, const Pairs *near, const Place *places, const Box *box, Pairs *touching);
KERNEL_DECLARE(Drift, pairs_drift, const Place *places, const Place *anchors, Row count, const Box *box);
