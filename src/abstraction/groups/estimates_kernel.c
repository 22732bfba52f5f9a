// The vector loops that find which estimates are due, and extrapolate the rest.
#include "abstraction/groups/estimates_kernel.h"

#include <math.h>
#include <stdint.h>

// Processors disagree on the sign of a NaN, so none is kept.
void KERNEL(estimates_watch)(const WatchedInput *input, const uint8_t *restrict watched,
                             uint8_t *restrict due, size_t count) {
  const double *restrict now = input->now, limit = input->limit, share = input->share;
  double *restrict last = input->last, *restrict changes = input->change;
  for (size_t i = 0; i < count; i++) {
    double given = now[i], value = ((watched[i] != 0) & !isnan(given)) ? given : 0,
           difference = value - last[i];
    double change = value == last[i] ? 0 : difference, before = changes[i];
    due[i] |= ((fabs(change - before) <= limit + share * fabs(before)) & (fabs(before) < INFINITY))
                  ? 0
                  : DUE_JUMPED;
    last[i] = value;
    changes[i] = change;
  }
}

void KERNEL(estimates_correct)(const double *restrict surprises, const uint32_t *restrict source,
                               double least, double greatest, double *restrict value, double *restrict trend,
                               uint8_t *restrict due, size_t count) {
  if (trend) {
    for (size_t i = 0; i < count; i++) {
      double surprise = surprises[source[i]];
      value[i] += surprise;
      trend[i] += surprise;
    }
  } else {
    for (size_t i = 0; i < count; i++) value[i] += surprises[source[i]];
  }
  for (size_t i = 0; i < count; i++)
    due[i] |= ((value[i] >= least) & (value[i] <= greatest)) ? 0 : DUE_OUT_OF_RANGE;
}

void KERNEL(estimates_extrapolate)(const double *restrict trend, double *restrict value, size_t count) {
  for (size_t i = 0; i < count; i++) value[i] += trend[i];
}

bool KERNEL(estimates_find_shock)(const WatchedInput *input, double spread, size_t count) {
  const double *restrict now = input->now, *restrict last = input->last, *restrict changes = input->change;
  const double limit = input->limit, share = input->share;
  int64_t any = 0;
  for (size_t i = 0; i < count; i++) {
    double jump = fabs(now[i] - last[i] - changes[i]);
    any |= (jump > limit + share * fabs(changes[i])) &
           ((jump > share * spread) | (2 * jump > fabs(now[i]) + fabs(last[i])));
  }
  return any;
}
