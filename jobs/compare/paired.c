// Means and Student's t intervals of paired differences.
#include "jobs/compare/paired.h"

#include <gsl/gsl_cdf.h>
#include <math.h>

// Welford's update, which does not cancel when the differences are nearly equal.
void paired_add(PairedSample *sample, double on, double off) {
  if (!isfinite(on) || !isfinite(off)) return;
  double difference = on - off, deviation = difference - sample->mean_difference;
  sample->pairs++;
  sample->sum_on += on;
  sample->sum_off += off;
  sample->sum_difference += difference;
  sample->mean_difference += deviation / (double)sample->pairs;
  sample->squared_deviations += deviation * (difference - sample->mean_difference);
}

PairedEstimate paired_estimate(const PairedSample *sample) {
  PairedEstimate estimate = {sample->pairs, NAN, NAN, NAN, NAN, NAN, NAN};
  double pairs = (double)sample->pairs;
  if (sample->pairs == 0) return estimate;
  estimate.on = sample->sum_on / pairs;
  estimate.off = sample->sum_off / pairs;
  estimate.difference = sample->sum_difference / pairs;
  if (sample->pairs == 1) return estimate;
  estimate.standard_error = sqrt(sample->squared_deviations / (pairs - 1) / pairs);
  double reach = gsl_cdf_tdist_Pinv(0.975, pairs - 1) * estimate.standard_error;
  estimate.low = estimate.difference - reach;
  estimate.high = estimate.difference + reach;
  return estimate;
}
