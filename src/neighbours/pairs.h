// Lists of pairs of rows, and how far agents have moved since one was made.
#pragma once

#include "base/kernel.h"
#include "state/position.h"
#include "state/table.h"

// All zeros is an empty list.
typedef struct Pairs {
  RowList first, second;
} Pairs;

// Some rows of a table.
typedef struct {
  const Position *positions;
  const Row *rows;        // NULL means `count` rows from `first`
  const uint32_t *groups; // by row, or NULL. No pairs are made within a group other than 0.
  Row count, first;
} Spheres;

static inline Row spheres_row(Spheres spheres, Row index) {
  return spheres.rows ? spheres.rows[index] : spheres.first + index;
}

typedef struct {
  float skin;
  Row owned; // a pair needs one row below this
  size_t most;
  struct PackedPairs *packed; // if not NULL, it may take pairs out of the list as they are found
} PairSearch;

// The four words of the places that rows had, from `first` up to `end`. Radii that never change are NULL.
typedef struct {
  uint32_t *word[4];
  Row first, end;
} RebuildPositions;

// The largest over some rows.
typedef struct {
  float moved_squared, grown, largest_radius;
} Drift;

// Without its radius.
static inline Position anchor_of(const RebuildPositions *anchors, Row row) {
  Row at = row - anchors->first;
  return (Position){.at = {anchors->word[0][at], anchors->word[1][at], anchors->word[2][at]}};
}

static inline void pairs_add(Pairs *pairs, Row first, Row second) {
  LIST_PUSH(pairs->first, first);
  LIST_PUSH(pairs->second, second);
}
// Kernels read whole vectors, so the list must go on with rows that exist.
static inline void pairs_pad(Pairs *pairs) {
  size_t count = pairs->first.count;
  LIST_RESERVE(pairs->first, count + MAX_LANES);
  LIST_RESERVE(pairs->second, count + MAX_LANES);
  for (size_t i = count; i < count + MAX_LANES; i++) pairs->first.items[i] = pairs->second.items[i] = 0;
}
static inline void pairs_free(Pairs *pairs) {
  free(pairs->first.items);
  free(pairs->second.items);
}

KERNEL_DECLARE(void, anchors_set, const RebuildPositions *anchors, const Position *positions);
// Takes the rows from `first` up to `end` into `drift`.
KERNEL_DECLARE(void, anchors_drift, const RebuildPositions *anchors, const Position *positions, Row first,
               Row end, const Box *box, Drift *drift);
