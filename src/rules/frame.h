// The block of agents, or of pairs, that a routine is working on.
#pragma once

#include "base/kernel.h"
#include "rules/routine.h"

#include <string.h>

typedef struct Frame {
  Row rows[BLOCK + MAX_LANES], others[BLOCK + MAX_LANES];
  uint32_t slots[BLOCK + MAX_LANES]; // an agent's place in its block; for a pair, its agent's lane
  size_t count;
  bool is_rearranged; // its lists are no longer those of the whole block
} Frame;

typedef struct {
  size_t begin, count;
} Range;

// Kernels read whole vectors, so a list must go on with rows that exist.
static inline Row *rows_padded(Row *rows, size_t count) {
  memset(rows + count, 0, MAX_LANES * sizeof(Row));
  return rows;
}
