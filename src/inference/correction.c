// Shifts inferred norms by the difference between the records and a run with those norms.
#include "inference/correction.h"

#include <math.h>

static const double most_stretch = 3;

// Values keep their distance from `centre`, times `stretch`, and then move by `shift`.
static void transform(InferredNorm *norm, size_t column, double centre, double stretch, double shift) {
  TruncatedNormal *parameter = &norm->parameters[column];
  double *values[] = {&parameter->low, &parameter->high, &parameter->mean, &norm->usual[column]};
  for (size_t i = 0; i < LENGTH(values); i++) *values[i] = centre + (*values[i] - centre) * stretch + shift;
  parameter->deviation *= stretch;
}

// The column is moved and stretched, and tilted along those that are not measured, such as the safety time.
static void correct_column(Inference *drawn, const Inference *wanted, const Inference *found,
                           const Selection *selection, size_t column, double gain) {
  const ColumnFit *goal = &wanted->columns[column], *seen = &found->columns[column];
  ColumnFit *given = &drawn->columns[column];
  double stretch = fmin(1 + gain * (goal->deviation / seen->deviation - 1),
                        most_stretch * goal->deviation / given->deviation);
  double shift = gain * (goal->mean - seen->mean);
  for (InferredNorm *norm = drawn->norms; norm < drawn->norms + drawn->count; norm++) {
    transform(norm, column, given->mean, stretch, shift);
    for (size_t k = 0; k < drawn->width; k++) {
      const ColumnFit *other = &wanted->columns[k];
      if (selection_measures(selection, k) || !(other->deviation > 0)) continue;
      double tilt = goal->covariances[k] - seen->covariances[k] * goal->deviation / seen->deviation;
      transform(norm, column, 0, 1,
                gain * tilt * (norm->usual[k] - other->mean) / (other->deviation * other->deviation));
    }
  }
  given->mean += shift;
  given->deviation *= stretch;
}

void correction_apply(Inference *drawn, const Inference *wanted, const Inference *found,
                      const Selection *selection, double gain) {
  for (size_t i = 0; i < drawn->width; i++)
    if (selection_measures(selection, i) && found->columns[i].deviation > 0 &&
        wanted->columns[i].deviation > 0)
      correct_column(drawn, wanted, found, selection, i, gain);
}
