// A Kohonen map of (d + 1)² neurons in a square, for records of d columns. It learns in batches, from a fixed
// start, so the same records always give the same map.
#pragma once

#include "inference/records.h"

enum { MAX_NEURONS = (MAX_INFERRED_COLUMNS + 1) * (MAX_INFERRED_COLUMNS + 1) };

static inline size_t kohonen_neurons(size_t width) {
  return (width + 1) * (width + 1);
}
typedef double Weights[MAX_NEURONS][MAX_INFERRED_COLUMNS];

// The neuron of each record. Distances count a column's differences from its centre in units of its scale.
// Release with free().
uint8_t *kohonen_classify(const Records *records, const double *centres, const double *scales,
                          Weights weights);
