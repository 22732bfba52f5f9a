// The loops of estimates.c over all agents. Each takes columns from a block's first row on.
#pragma once

#include "base/kernel.h"

#include <stdbool.h>
#include <stddef.h>

// Why an agent must compute the terms in this step, as bits.
enum {
  DUE_IN_TURN = 1,
  DUE_JUMPED = 2,
  DUE_OUT_OF_RANGE = 4,
  DUE_LEADER_JUMPED = 8,
  DUE_NEIGHBOUR_JUMPED = 16
};

// An input of some agents.
typedef struct {
  const double *now;
  double *last, *change;
  double limit, share; // its change may alter from step to step by the first, plus the second of itself
} WatchedInput;

// Whether it has jumped in any agent by enough to matter to a neighbour: by this share of the spread, or by
// half of its value.
KERNEL_DECLARE(bool, estimates_find_shock, const WatchedInput *input, double spread, size_t count);
// Notes the input of those who are `watched`, and marks those in whom it has jumped.
KERNEL_DECLARE(void, estimates_watch, const WatchedInput *input, const uint8_t *watched, uint8_t *due,
               size_t count);
// Adds to each value, and to each trend unless those are NULL, the surprise that `source` names. Marks those
// that then lie outside the range.
KERNEL_DECLARE(void, estimates_correct, const double *surprises, const uint32_t *source, double least,
               double greatest, double *value, double *trend, uint8_t *due, size_t count);
KERNEL_DECLARE(void, estimates_extrapolate, const double *trend, double *value, size_t count);
