// The number of candidates in each group. Askers read these at random, so most of them take one byte.
#pragma once

#include "features/keys/candidates.h"

// All zeros is a valid one. A count is its remainder and its bulk.
typedef struct {
  LIST(uint8_t) remainders; // by group
  LIST(double) bulks;       // likewise, in multiples of 256; empty while all are 0

  // Where most agents ask and few groups have candidates, it is quicker to write those groups' counts to
  // their members.
  size_t asked;          // since they were last taken
  LIST(uint8_t) answers; // by row; empty unless they have been spread
  uint64_t version;      // of the index, when they were last taken
  size_t rows;           // likewise
  LIST(uint32_t) starts; // in `members`, by group; empty until that version has lasted
  RowList members, listed;
} KeyCounts;

// Collective. Of these owned rows or, given NULL, of all.
void key_counts_take(KeyCounts *counts, const KeyIndex *index, const RowList *rows, Comm *comm);
static inline double key_count(const KeyCounts *counts, uint32_t group) {
  return counts->remainders.items[group] + (counts->bulks.count > 0 ? counts->bulks.items[group] : 0);
}
// Not collective. May follow that.
void key_counts_spread(KeyCounts *counts, const KeyInputs *inputs);
// Of each asker's group, without the asker.
KERNEL_DECLARE(void, key_counts_answer, const KeyCounts *counts, const KeyInputs *inputs, const Frame *frame,
               double *out);
void key_counts_free(KeyCounts *counts);
