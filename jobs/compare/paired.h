// The difference between two treatments of the same seeds, with Student's t interval.
#pragma once

#include <stddef.h>

// All zeros is an empty sample.
typedef struct {
  size_t pairs;
  double sum_on, sum_off, sum_difference; // the last is exact for counts, as a running mean is not
  double mean_difference, squared_deviations;
} PairedSample;

// What too few pairs cannot give is NaN: the means need one pair, and the rest two.
typedef struct {
  size_t pairs;
  double on, off, difference; // means; the difference is on less off
  double standard_error;
  double low, high; // 95% confidence
} PairedEstimate;

// A pair with a value that is not finite is left out.
void paired_add(PairedSample *sample, double on, double off);
PairedEstimate paired_estimate(const PairedSample *sample);
