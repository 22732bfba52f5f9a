// How closely runs with abstraction follow those without, by the measure of Navarro, Corruble, Flacher and
// Zucker, "A Flexible Approach to Multi-Level Agent-Based Simulation with the Mesoscopic Representation".
#pragma once

#include "jobs/compare/comparison.h"

// In percent, as means over seeds; NaN where there is nothing to compare.
typedef struct {
  bool of_uses; // or else of the measures, since no object was used without abstraction
  double value;
  double floor; // between the plain runs of one seed and the next
} Consistency;

// For rank 0 alone.
Consistency consistency_of(const Comparison *comparison);
