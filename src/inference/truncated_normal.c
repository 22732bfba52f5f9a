// Fits a truncated normal distribution by maximum likelihood.
// The likelihood is greatest where the cut distribution has the sample's mean and variance. The search is in
// units of the sample's deviation from its mean, for a density that goes as exp(slope x - precision x² / 2).
#include "inference/truncated_normal.h"

#include "base/maths.h"

#include <gsl/gsl_cdf.h>

enum { POINTS = 256, HALVINGS = 24 };

// A flat sample would drive the precision to 0, and the mean beyond all bounds.
static const double least_precision = 0.01, farthest_mean = 25, farthest_bound = 12;

typedef struct {
  double mean, variance;
} Moments;

static Moments moments_of(double low, double high, double slope, double precision) {
  double peak = fmin(fmax(slope / precision, low), high), sums[3] = {0};
  for (int i = 0; i < POINTS; i++) {
    double x = low + (high - low) * (i + 0.5) / POINTS,
           weight = maths_exp((x - peak) * (slope - precision * (x + peak) / 2));
    sums[0] += weight;
    sums[1] += weight * x;
    sums[2] += weight * x * x;
  }
  double mean = sums[1] / sums[0];
  return (Moments){mean, sums[2] / sums[0] - mean * mean};
}

static double centring_slope(double low, double high, double precision) {
  double most = farthest_mean * sqrt(precision), least = -most;
  for (int i = 0; i < HALVINGS; i++) {
    double slope = (least + most) / 2;
    *(moments_of(low, high, slope, precision).mean < 0 ? &least : &most) = slope;
  }
  return (least + most) / 2;
}

TruncatedNormal truncated_normal_fit(double low, double high, double mean, double deviation) {
  if (!(deviation > 0 && low < high)) return (TruncatedNormal){low, high, mean, 0};
  double from = fmax((low - mean) / deviation, -farthest_bound),
         until = fmin((high - mean) / deviation, farthest_bound);
  double least = least_precision, most = 1;
  for (int i = 0; i < HALVINGS; i++) {
    double precision = (least + most) / 2;
    *(moments_of(from, until, centring_slope(from, until, precision), precision).variance > 1 ? &least
                                                                                              : &most) =
        precision;
  }
  return (TruncatedNormal){low, high, mean + deviation * centring_slope(from, until, most) / most,
                           deviation / sqrt(most)};
}

// Bounds above the mean are mirrored, since only small shares are held precisely.
double truncated_normal_share_below(const TruncatedNormal *normal, double value) {
  if (normal->deviation == 0) return value >= normal->mean;
  double scale = normal->low > normal->mean ? -normal->deviation : normal->deviation;
  double first = gsl_cdf_ugaussian_P((normal->low - normal->mean) / scale),
         last = gsl_cdf_ugaussian_P((normal->high - normal->mean) / scale);
  return (gsl_cdf_ugaussian_P((fmin(fmax(value, normal->low), normal->high) - normal->mean) / scale) -
          first) /
         (last - first);
}
