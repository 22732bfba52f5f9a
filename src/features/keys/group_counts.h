// The number of candidates in each group. Askers read these at random, so most of them take one byte.
#pragma once

#include "features/keys/candidates.h"

// All zeros is a valid one. A count is its remainder and its bulk.
typedef struct {
  LIST(uint8_t) remainders; // by group
  LIST(double) bulks;       // likewise, in multiples of 256; empty while all are 0
} KeyCounts;

// Collective. Of these owned rows or, given NULL, of all.
void key_counts_take(KeyCounts *counts, const KeyIndex *index, const RowList *rows, Comm *comm);
static inline double key_count(const KeyCounts *counts, uint32_t group) {
  return counts->remainders.items[group] + (counts->bulks.count > 0 ? counts->bulks.items[group] : 0);
}
// Of each asker's group, without the asker.
KERNEL_DECLARE(void, key_counts_answer, const KeyCounts *counts, const KeyInputs *inputs, const Frame *frame,
               double *out);
void key_counts_free(KeyCounts *counts);
