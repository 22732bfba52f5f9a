// Computes how far the measures' mean curves lie from those without abstraction.
#include "jobs/compare/deviation.h"

typedef struct {
  double apart, size;
} Gap;

typedef Gap GapAtRow(const Comparison *comparison, size_t measure, size_t row);

static Deviation largest(const Comparison *comparison, size_t rows, GapAtRow *gap_at) {
  Deviation worst = {0};
  for (size_t measure = 0; measure < comparison->model->measures.count; measure++) {
    Gap total = {0};
    for (size_t row = 0; row < rows; row++) {
      Gap gap = gap_at(comparison, measure, row);
      if (!isfinite(gap.apart)) continue;
      total.apart += fabs(gap.apart);
      total.size += fabs(gap.size);
    }
    double share = total.apart == 0 ? 0 : total.size == 0 ? INFINITY : total.apart / total.size;
    if (share > worst.share) worst = (Deviation){share, measure};
  }
  return worst;
}

static Gap gap_of_abstraction(const Comparison *comparison, size_t measure, size_t row) {
  PairedEstimate estimate = comparison_at_row(comparison, measure, row);
  return (Gap){estimate.difference, estimate.off};
}

Deviation deviation_of_abstraction(const Comparison *comparison) {
  return largest(comparison, comparison_longest_curve(comparison)->steps.count, gap_of_abstraction);
}

// Two independent normal means lie, on average, 2 / sqrt(pi) standard errors apart.
static Gap gap_by_chance(const Comparison *comparison, size_t measure, size_t row) {
  PairedSample plain = {0};
  for (size_t i = 0; i < comparison->pairs.count; i++)
    paired_add(&plain, curve_at(&comparison->pairs.items[i].off.curve, row, measure), 0);
  PairedEstimate estimate = paired_estimate(&plain);
  return (Gap){M_2_SQRTPI * estimate.standard_error, estimate.difference};
}

Deviation deviation_by_chance(const Comparison *comparison) {
  if (comparison->pairs.count < 2) return (Deviation){.share = NAN};
  size_t rows = 0;
  for (size_t i = 0; i < comparison->pairs.count; i++)
    if (comparison->pairs.items[i].off.curve.steps.count > rows)
      rows = comparison->pairs.items[i].off.curve.steps.count;
  return largest(comparison, rows, gap_by_chance);
}
