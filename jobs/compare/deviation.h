// How far the measures' curves, as means over seeds, lie from those without abstraction. A curve's distance
// is summed over the rows and divided by its summed size, so that rows near 0 do not blow it up. For rank 0
// alone.
#pragma once

#include "jobs/compare/comparison.h"

// The largest over the measures, of which the model must have one.
typedef struct {
  double share; // infinite if a curve that was all 0 has changed
  size_t measure;
} Deviation;

Deviation deviation_of_abstraction(const Comparison *comparison);
// What to expect if the runs with abstraction were merely plain runs of other seeds. NaN with one seed.
Deviation deviation_by_chance(const Comparison *comparison);
