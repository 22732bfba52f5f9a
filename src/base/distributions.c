// Gamma, Poisson and binomial draws.
#include "base/distributions.h"

#include "base/maths.h"
#include "base/random.h"

// A try succeeds more often than not, so all of these fail less often than once in 10^38 draws.
enum { MAX_TRIES = 128 };

// Below this mean, adding up the probabilities is quicker than rejection, which is not valid there.
static const double least_mean_for_rejection = 10;
// With such a mean, the probabilities from here on are far below the spacing of the fractions.
enum { LONGEST_SEARCH = 100 };

typedef struct {
  double first, second;
} Fractions;

static double fine_fraction(uint32_t high, uint32_t low) {
  return ((double)high + ((double)(low >> 12) + 0.5) * 0x1p-20) * 0x1p-32;
}

static Fractions fractions_for(double fraction, uint64_t try, uint64_t use) {
  uint64_t word = random_scramble(maths_bits(fraction));
  RandomBits bits = random_bits((RandomKey){{(uint32_t)word, (uint32_t)(word >> 32)}}, try, use);
  return (Fractions){fine_fraction(bits.v[0], bits.v[1]), fine_fraction(bits.v[2], bits.v[3])};
}

// x log(x / mean) - excess, where x is mean + excess. Near the mean the terms cancel, so a series takes over.
// This and the next are from Loader, "Fast and accurate computation of binomial probabilities" (2000).
static double deviance(double mean, double excess) {
  double x = mean + excess, ratio = excess / (x + mean), square = ratio * ratio, series = 0;
  if (fabs(ratio) >= 0.1) return x > 0 ? x * maths_log(x / mean) - excess : mean;
  for (int odd = 17; odd >= 3; odd -= 2) series = (series + 1.0 / odd) * square;
  return excess * ratio + 2 * x * ratio * series;
}

// log(n!) - n log(n) + n, for a whole number.
static double factorial_remainder(double n) {
  if (n == 0) return 0;
  if (n < 16) {
    double factorial = 1;
    for (int factor = 2; factor <= n; factor++) factorial *= factor;
    return maths_log(factorial) - n * maths_log(n) + n;
  }
  double inverse = 1 / (n * n);
  return 0.5 * maths_log(2 * MATHS_PI * n) +
         (1.0 / 12 -
          (1.0 / 360 - (1.0 / 1260 - (1.0 / 1680 - inverse / 1188) * inverse) * inverse) * inverse) /
             n;
}

// Marsaglia and Tsang, "A simple method for generating gamma variables" (2000). The shape is at least 1.
static double standard_gamma(double shape, double fraction) {
  double d = shape - 1.0 / 3, c = 1 / (3 * sqrt(d));
  for (uint64_t try = 0; try < MAX_TRIES; try++) {
    Fractions drawn = fractions_for(fraction, try, 0);
    double x = sqrt(-2 * maths_log(drawn.first)) * maths_cos(2 * MATHS_PI * drawn.second), t = c * x,
           v = (1 + t) * (1 + t) * (1 + t), u = fractions_for(fraction, try, 1).first;
    if (v > 0 && (u < 1 - 0.0331 * x * x * x * x ||
                  maths_log(u) < 0.5 * x * x - d * deviance(v, -t * (3 + t * (3 + t)))))
      return d * v;
  }
  return shape;
}

double distribution_gamma(double shape, double scale, double fraction) {
  if (!(shape >= 0 && scale >= 0) || isinf(shape) || isinf(scale)) return NAN;
  if (shape == 0) return 0;
  if (shape >= 1) return scale * standard_gamma(shape, fraction);
  return scale * standard_gamma(shape + 1, fraction) *
         maths_exp(maths_log(fractions_for(fraction, 0, 2).first) / shape);
}

// Both of the methods that follow are Hörmann's transformed rejection with a squeeze (1993), PTRS and BTRS.
typedef struct {
  double a, b, centre;
  double sure; // a try is accepted below this, unless it is far out
  double scale;
} Hat;

typedef struct {
  double count, height;
  bool is_sure;
} Try;

static Try try_under(Hat hat, double fraction, uint64_t try) {
  Fractions drawn = fractions_for(fraction, try, 0);
  double u = drawn.first - 0.5, inward = 0.5 - fabs(u), whole = floor(hat.centre);
  return (Try){whole + floor((2 * hat.a / inward + hat.b) * u + (hat.centre - whole)),
               drawn.second * hat.scale / (hat.a / (inward * inward) + hat.b),
               inward >= 0.07 && drawn.second <= hat.sure};
}

static double poisson_by_rejection(double mean, double fraction) {
  double b = 0.931 + 2.53 * sqrt(mean);
  Hat hat = {-0.059 + 0.02483 * b, b, mean + 0.43, 0.9277 - 3.6224 / (b - 2), 1.1239 + 1.1328 / (b - 3.4)};
  for (uint64_t index = 0; index < MAX_TRIES; index++) {
    Try try = try_under(hat, fraction, index);
    if (try.count >= 0 && (try.is_sure || maths_log(try.height) <= -factorial_remainder(try.count) -
                                                                       deviance(mean, try.count - mean)))
      return try.count;
  }
  return floor(mean);
}

double distribution_poisson(double mean, double fraction) {
  if (!(mean >= 0) || isinf(mean)) return NAN;
  if (mean >= least_mean_for_rejection) return poisson_by_rejection(mean, fraction);
  double probability = maths_exp(-mean), left = fraction - probability;
  int count = 0;
  while (left > 0 && probability > 0x1p-60 && count < LONGEST_SEARCH) {
    probability *= mean / ++count;
    left -= probability;
  }
  return count;
}

// But for a constant.
static double binomial_log_probability(double trials, double mean, double count) {
  return -factorial_remainder(count) - factorial_remainder(trials - count) - deviance(mean, count - mean) -
         deviance(trials - mean, mean - count);
}

static double binomial_by_rejection(double trials, double chance, double fraction) {
  double mean = trials * chance, spread = sqrt(mean * (1 - chance)), b = 1.15 + 2.53 * spread,
         mode = floor((trials + 1) * chance);
  Hat hat = {-0.0873 + 0.0248 * b + 0.01 * chance, b, mean + 0.5, 0.92 - 4.2 / b, (2.83 + 5.1 / b) * spread};
  for (uint64_t index = 0; index < MAX_TRIES; index++) {
    Try try = try_under(hat, fraction, index);
    if (try.count >= 0 && try.count <= trials &&
        (try.is_sure || maths_log(try.height) <= binomial_log_probability(trials, mean, try.count) -
                                                     binomial_log_probability(trials, mean, mode)))
      return try.count;
  }
  return mode;
}

// The quotient cancels the rounding of the difference.
static double log_of_complement(double chance) {
  double rest = 1 - chance;
  return rest == 1 ? -chance : maths_log(rest) * (chance / (1 - rest));
}

double distribution_binomial(double trials, double chance, double fraction) {
  if (!(trials >= 0 && trials <= 0x1p53 && chance >= 0 && chance <= 1) || trials != floor(trials)) return NAN;
  if (chance > 0.5) return trials - distribution_binomial(trials, 1 - chance, 1 - fraction);
  if (trials * chance >= least_mean_for_rejection) return binomial_by_rejection(trials, chance, fraction);
  double probability = maths_exp(trials * log_of_complement(chance)), left = fraction - probability,
         odds = chance / (1 - chance);
  int count = 0;
  while (left > 0 && probability > 0x1p-60 && count < trials && count < LONGEST_SEARCH) {
    probability *= odds * (trials - count) / (count + 1);
    left -= probability;
    count++;
  }
  return count;
}
