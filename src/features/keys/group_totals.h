// Counts, sums and least values, taken once for each group.
#pragma once

#include "features/keys/group_counts.h"

// All zeros is a valid one.
typedef struct {
  KeyCounts counts; // of a plain count. The rest is for the other queries
  // Tallies by group. If the query compares, they are by level instead, three for each: of those up to it,
  // of itself, and of those from it on.
  LIST(char) tallies;
  KeyEntries levels;  // sorted within each group
  LIST(Range) ranges; // of those, by group
} KeyTotals;

// Collective.
void key_totals_take(KeyTotals *totals, const KeyInputs *inputs, World *world, Error *error);
// `thresholds` is NULL unless the query compares.
void key_totals_answer(KeyTotals *totals, const KeyInputs *inputs, const Frame *frame,
                       const double *thresholds, double *out);
void key_totals_free(KeyTotals *totals);
