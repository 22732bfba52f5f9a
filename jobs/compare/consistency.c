// Computes the consistency of runs with abstraction against those without.
#include "jobs/compare/consistency.h"

typedef struct {
  double sum;
  size_t count;
} Mean;

static void mean_add(Mean *mean, double value) {
  if (!isfinite(value)) return;
  mean->sum += value;
  mean->count++;
}

static double mean_of(Mean mean) {
  return mean.count ? mean.sum / (double)mean.count : NAN;
}

// The paper sums signed differences, in which running ahead would make up for lagging behind.
static double departure(const Curve *reference, const Curve *other, size_t column) {
  size_t rows = reference->steps.count > other->steps.count ? reference->steps.count : other->steps.count;
  double apart = 0, size = 0;
  for (size_t row = 0; row < rows; row++) {
    double expected = curve_at(reference, row, column), found = curve_at(other, row, column);
    if (!isfinite(expected) || !isfinite(found)) continue;
    apart += fabs(expected - found);
    size += fabs(expected);
  }
  return size > 0 ? apart / size : NAN;
}

static double agreement(const Curve *reference, const Curve *other) {
  Mean departures = {0};
  for (size_t column = 0; column < reference->columns; column++)
    mean_add(&departures, departure(reference, other, column));
  return 100 * (1 - mean_of(departures));
}

static const Curve *curve_of(const RunResult *run, bool of_uses) {
  return of_uses ? &run->uses : &run->curve;
}

static Consistency mean_over_seeds(const Comparison *comparison, bool of_uses) {
  const RunPair *pairs = comparison->pairs.items;
  size_t seeds = comparison->pairs.count;
  Mean value = {0}, between_seeds = {0};
  for (size_t i = 0; i < seeds; i++) {
    const Curve *plain = curve_of(&pairs[i].off, of_uses);
    mean_add(&value, agreement(plain, curve_of(&pairs[i].on, of_uses)));
    if (seeds > 1) mean_add(&between_seeds, agreement(plain, curve_of(&pairs[(i + 1) % seeds].off, of_uses)));
  }
  return (Consistency){of_uses, mean_of(value), mean_of(between_seeds)};
}

Consistency consistency_of(const Comparison *comparison) {
  Consistency of_uses = mean_over_seeds(comparison, true);
  return isnan(of_uses.value) ? mean_over_seeds(comparison, false) : of_uses;
}
