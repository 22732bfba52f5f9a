// Statistics that depend on the order of values, which are spread over the ranks and fall into groups. They
// are exact, and no rank gets the others' values.
#pragma once

#include "base/comm.h"
#include "base/memory.h"

// This rank's values. All zeros is an empty sample.
typedef struct {
  LIST(uint64_t) keys;   // that sort as the values do
  LIST(uint32_t) groups; // of each
} ValueSample;

// A value whose group is `group_count` or more is left out. With `groups` NULL, all are in group 0.
void sample_add(ValueSample *sample, const double *values, const uint32_t *groups, size_t group_count,
                size_t count);
void sample_free(ValueSample *sample);

// These two are collective, and reorder the sample. They give a result for each group: 0 for an empty one,
// and what is not a number for one that has such a value. Interpolates between the two nearest values, as
// NumPy does by default.
void sample_quantiles(ValueSample *sample, double fraction, size_t groups, const Comm *comm, double *results);
// The sum over all pairs of values of how much they differ.
void sample_gaps(ValueSample *sample, size_t groups, Comm *comm, double *results);
