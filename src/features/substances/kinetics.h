// Integrates a network's reactions over one update, in each of many cells. No cell's result depends on
// another.
#pragma once

#include "base/kernel.h"
#include "features/substances/chemistry.h"

// Cells are taken so many at a time, so `factors` and `is_open` have as many spare zeros at their ends.
enum { KINETICS_LANES = 32, MAX_KINETICS_STEPS = 100000 };

typedef struct {
  const ReactionNetwork *network;
  size_t cells;
  double *values[MAX_SUBSTANCES]; // by species, and then by cell. They are changed in place
  const float *const *factors;    // likewise, for the network's factors
  const bool *is_open;            // by cell; the others are left alone
  double highest[MAX_SUBSTANCES]; // by species, on any rank
  double from, span;              // in time
  const double *levels;           // the values of the model's nodes, by serial
} Kinetics;

// Not collective. False if some cell cannot be integrated; `rates` is then given that cell's, for the model's
// first `reaction_count` reactions.
KERNEL_DECLARE(bool, kinetics_integrate, const Kinetics *kinetics, double *rates, size_t reaction_count);
