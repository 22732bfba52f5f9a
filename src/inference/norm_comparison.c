// Compares two sets of norms.
#include "inference/norm_comparison.h"

#include <math.h>

static const InferredNorm *closest(const Inference *first, const InferredNorm *norm,
                                   const Inference *second) {
  const InferredNorm *nearest = second->norms;
  double least = INFINITY;
  for (const InferredNorm *other = second->norms; other < second->norms + second->count; other++) {
    double square = 0;
    for (size_t i = 0; i < first->width; i++)
      if (first->columns[i].deviation > 0)
        square += pow((other->usual[i] - norm->usual[i]) / first->columns[i].deviation, 2);
    if (square < least) nearest = other;
    least = fmin(least, square);
  }
  return nearest;
}

static double change(double first, double second) {
  return first == second ? 0 : (second - first) / fabs(first != 0 ? first : second);
}

static void take(Difference *difference, size_t count, double first, double second) {
  difference->mean += fabs(change(first, second)) / (double)count;
  difference->most = fmax(difference->most, fabs(change(first, second)));
}

NormComparison norm_comparison_of(const Inference *first, const Inference *second) {
  NormComparison norm_comparison = {0};
  size_t parameters = first->count * first->width;
  for (const InferredNorm *norm = first->norms; norm < first->norms + first->count; norm++) {
    const InferredNorm *other = closest(first, norm, second);
    take(&norm_comparison.shares, first->count, (double)norm->count / (double)first->records,
         (double)other->count / (double)second->records);
    for (size_t i = 0; i < first->width; i++) {
      take(&norm_comparison.defaults, parameters, norm->usual[i], other->usual[i]);
      take(&norm_comparison.bounds, 2 * parameters, norm->parameters[i].low, other->parameters[i].low);
      take(&norm_comparison.bounds, 2 * parameters, norm->parameters[i].high, other->parameters[i].high);
    }
  }
  return norm_comparison;
}
