// A quick filter that rejects the positions that are far from all of some others. It marks the cubes of a
// coarse lattice in a hash table, so cubes that collide only let more positions through.
#pragma once

#include "state/position.h"

// All zeros is ready for sieve_fill(). Release the marks' items with free().
typedef struct {
  int shift[3], bits;
  LIST(bool) marks;
} Sieve;

// Afterwards it passes at least the places within `reach` of these rows.
void sieve_fill(Sieve *sieve, const Box *box, const Position *positions, const RowList *rows, double reach);

static inline size_t sieve_index(const Sieve *sieve, const uint32_t at[3]) {
  uint64_t hash = (at[0] >> sieve->shift[0]) * UINT64_C(0x9e3779b97f4a7c15) +
                  (at[1] >> sieve->shift[1]) * UINT64_C(0xc2b2ae3d27d4eb4f) +
                  (at[2] >> sieve->shift[2]) * UINT64_C(0x165667b19e3779f9);
  return (size_t)(hash >> (64 - sieve->bits));
}

static inline bool sieve_passes(const Sieve *sieve, const Position *position) {
  return sieve->marks.items[sieve_index(sieve, position->at)];
}
