// Chooses the skin of each pair list. A wide one lasts longer, and has more pairs to test in each step. The
// choice is made from counts, and changes no result.
#pragma once

#include <stdbool.h>
#include <stdint.h>

// Start with zeros.
typedef struct {
  double stretch;   // the logarithm of the skin over the usual one
  uint32_t made_at; // the step of the last rebuild
  uint32_t brief;   // how many lists in a row lasted one step
} SkinChoice;

// How a list ended.
typedef struct {
  uint32_t step;
  bool disturbed;
  double drift;
  double idle_pairs; // that were no contacts, for each agent that a rebuild handles; negative without a list
} SkinRecord;

// The skin of the next list.
double skin_choose(SkinChoice *choice, double usual, SkinRecord last);
