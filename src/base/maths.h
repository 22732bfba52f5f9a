// Elementary functions that give the same bits everywhere, which libm's do not: they use only operations that
// IEEE 754 rounds correctly. Compile with -ffp-contract=off. Results are within a few units in the last
// place, and special values follow C. Sine, cosine, exponential and logarithm have no branches, so loops over
// them vectorise.
#pragma once

#include <float.h>
#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#define MATHS_PI 3.14159265358979323846
// A call that is left in a loop would stop it from being vectorised.
#define MATHS_INLINE static inline __attribute__((always_inline))
// Adding this rounds a number below 2^51 to a whole one, and leaves that in the low bits of the sum.
#define MATHS_ROUNDER 0x1.8p52
#define MATHS_EXPONENT_BITS (UINT64_C(0x7ff) << 52)
// The first part is short enough for its product with any exponent to be exact.
#define MATHS_LN2_HIGH 0x1.62e42fefa2p-1
#define MATHS_LN2_LOW 0x1.9ef35793c7673p-41

// An unevaluated sum, which carries about twice the digits of a double.
typedef struct {
  double high, low;
} MathsPair;

MATHS_INLINE uint64_t maths_bits(double x) {
  uint64_t bits;
  memcpy(&bits, &x, sizeof bits);
  return bits;
}

MATHS_INLINE double maths_from_bits(uint64_t bits) {
  double x;
  memcpy(&x, &bits, sizeof x);
  return x;
}

MATHS_INLINE double maths_nearest_whole(double x) {
  return (x + MATHS_ROUNDER) - MATHS_ROUNDER;
}

// For a whole exponent from -1022 to 1023.
MATHS_INLINE double maths_power_of_two(double exponent) {
  return maths_from_bits(maths_bits(exponent + (MATHS_ROUNDER + 1023)) << 52);
}

// terms[0] + terms[1] x + ..., for an even count. Two chains, in x squared, halve the latency.
MATHS_INLINE double maths_polynomial(double x, const double *terms, int count) {
  double square = x * x, even = terms[count - 2], odd = terms[count - 1];
#pragma GCC unroll 8
  for (int i = count - 4; i >= 0; i -= 2) {
    even = even * square + terms[i];
    odd = odd * square + terms[i + 1];
  }
  return even + odd * x;
}

// Knuth's two-sum.
MATHS_INLINE MathsPair maths_exact_sum(double a, double b) {
  double sum = a + b, b_part = sum - a;
  return (MathsPair){sum, (a - (sum - b_part)) + (b - b_part)};
}

MATHS_INLINE MathsPair maths_halves(double x) {
  double spread = x * (0x1p27 + 1), high = spread - (spread - x);
  return (MathsPair){high, x - high};
}

// Dekker's product. Neither factor may exceed 2^995.
MATHS_INLINE MathsPair maths_exact_product(double a, double b) {
  MathsPair p = maths_halves(a), q = maths_halves(b);
  double product = a * b;
  return (MathsPair){product, (p.high * q.high - product) + p.high * q.low + p.low * q.high + p.low * q.low};
}

// Pi/2 in pieces. The first three have 26 bits.
static const double maths_quarter_turn[] = {0x1.921fb5p+0, 0x1.110b46p-26, 0x1.1a6263p-54,
                                            0x1.8a2e03707344ap-81};
static const double maths_sine_terms[] = {
    -1 / 6.0,        1 / 120.0,        -1 / 5040.0,          1 / 362880.0,
    -1 / 39916800.0, 1 / 6227020800.0, -1 / 1307674368000.0, 1 / 355687428096000.0};
static const double maths_cosine_terms[] = {
    -1 / 2.0,       1 / 24.0,        -1 / 720.0,         1 / 40320.0,
    -1 / 3628800.0, 1 / 479001600.0, -1 / 87178291200.0, 1 / 20922789888000.0};

// The angle less a whole number of quarter turns, after Cody and Waite. The number is cut into pieces of 26
// bits too, so that the products are exact.
MATHS_INLINE double maths_reduce_angle(double x, double quarters) {
  const double *turn = maths_quarter_turn;
  double many = (quarters + 0x1.8p77) - 0x1.8p77, few = quarters - many;
  x = x - many * turn[0] - few * turn[0];
  x = x - many * turn[1] - few * turn[1];
  return x - many * turn[2] - few * turn[2] - quarters * turn[3];
}

// The sine of x plus some quarter turns. lanes_sine() must give the same bits.
MATHS_INLINE double maths_turned_sin(double x, uint64_t turn) {
  x *= fabs(x) <= 1e15 ? 1.0 : 0.0;
  double shifted = x * (2 / MATHS_PI) + MATHS_ROUNDER;
  double angle = maths_reduce_angle(x, shifted - MATHS_ROUNDER), square = angle * angle;
  double sine = angle + angle * square * maths_polynomial(square, maths_sine_terms, 8);
  double cosine = 1 + square * maths_polynomial(square, maths_cosine_terms, 8);
  uint64_t quadrant = maths_bits(shifted) + turn, odd = 0 - (quadrant & 1);
  return maths_from_bits(((maths_bits(cosine) & odd) | (maths_bits(sine) & ~odd)) ^ ((quadrant & 2) << 62));
}

// In sine, cosine and tangent, a finite angle beyond 1e15, where doubles lie 7 degrees apart, counts as 0.
MATHS_INLINE double maths_sin(double x) {
  double sine = maths_turned_sin(x, 0);
  return x == 0 ? x : sine;
}

MATHS_INLINE double maths_cos(double x) {
  return maths_turned_sin(x, 1);
}

static inline double maths_tan(double x) {
  return maths_sin(x) / maths_cos(x);
}

// exp(x) - 1 - x, for x within 0.35 of 0.
MATHS_INLINE double maths_exp_tail(double x) {
  static const double terms[] = {1 / 2.0,       1 / 6.0,        1 / 24.0,        1 / 120.0,
                                 1 / 720.0,     1 / 5040.0,     1 / 40320.0,     1 / 362880.0,
                                 1 / 3628800.0, 1 / 39916800.0, 1 / 479001600.0, 1 / 6227020800.0};
  return x * x * maths_polynomial(x, terms, 12);
}

// exp(x + small). Scaling in two halves reaches subnormal numbers and infinity without special cases.
MATHS_INLINE double maths_exp_of_sum(double x, double small) {
  x = x > 800 ? 800 : x;
  x = x < -800 ? -800 : x;
  double twos = maths_nearest_whole(x * 1.4426950408889634), half = maths_nearest_whole(twos * 0.5);
  double rest = (x - twos * MATHS_LN2_HIGH) - (twos * MATHS_LN2_LOW - small);
  return (1 + (rest + maths_exp_tail(rest))) * maths_power_of_two(half) * maths_power_of_two(twos - half);
}

MATHS_INLINE double maths_exp(double x) {
  return maths_exp_of_sum(x, 0);
}

// Positive x as 2^exponent times the result, which lies between the roots of 1/2 and 2.
MATHS_INLINE double maths_fraction(double x, double *exponent) {
  const uint64_t one = 0x3ff0000000000000, root_half = 0x3fe6a09e667f3bcd, mantissa = 0x000fffffffffffff;
  uint64_t bits = maths_bits(x * (x < DBL_MIN ? 0x1p54 : 1)) + (one - root_half);
  double biased = maths_from_bits(maths_bits(0x1p52) | bits >> 52) - 0x1p52;
  *exponent = biased - (x < DBL_MIN ? 1023 + 54 : 1023);
  return maths_from_bits((bits & mantissa) + root_half);
}

// With s = (m - 1) / (m + 1), log m = 2s + 2s^3/3 + s^5 times this function of s squared.
MATHS_INLINE double maths_log_tail(double square) {
  static const double terms[] = {2 / 5.0,  2 / 7.0,  2 / 9.0,  2 / 11.0, 2 / 13.0,
                                 2 / 15.0, 2 / 17.0, 2 / 19.0, 2 / 21.0, 2 / 23.0};
  return maths_polynomial(square, terms, 10);
}

MATHS_INLINE double maths_log(double x) {
  double exponent, excess = maths_fraction(x, &exponent) - 1;
  double s = excess / (2 + excess), square = s * s;
  // 2s = excess - s excess, and excess is exact.
  double correction = s * (excess - square * (2 / 3.0 + square * maths_log_tail(square)));
  double result = exponent * MATHS_LN2_HIGH + (excess - (correction - exponent * MATHS_LN2_LOW));
  result = x <= DBL_MAX ? result : x;
  result = x == 0 ? -(double)INFINITY : result;
  return x < 0 ? (double)NAN : result;
}

// 2s^3/3.
static inline MathsPair maths_log_cubic_term(MathsPair s) {
  MathsPair square = maths_exact_product(s.high, s.high), cube = maths_exact_product(square.high, s.high);
  double high = cube.high / 1.5;
  MathsPair back = maths_exact_product(high, 1.5);
  double missed = (cube.high - back.high) - back.low + cube.low + square.low * s.high;
  return (MathsPair){high, missed / 1.5 + 2 * square.high * s.low};
}

// About 65 bits of the logarithm of a positive, finite number: a power multiplies its error by up to 700.
static inline MathsPair maths_precise_log(double x) {
  double exponent, excess = maths_fraction(x, &exponent) - 1;
  MathsPair divisor = maths_exact_sum(2, excess), s = {excess / divisor.high, 0};
  MathsPair back = maths_exact_product(s.high, divisor.high);
  s.low = ((excess - back.high) - back.low - s.high * divisor.low) / divisor.high;
  MathsPair cubic = maths_log_cubic_term(s), series = maths_exact_sum(2 * s.high, cubic.high);
  MathsPair sum = maths_exact_sum(exponent * MATHS_LN2_HIGH, series.high);
  double square = s.high * s.high, tail = square * square * s.high * maths_log_tail(square);
  return maths_exact_sum(sum.high,
                         sum.low + series.low + 2 * s.low + cubic.low + exponent * MATHS_LN2_LOW + tail);
}

static inline double maths_repeated_product(double x, unsigned count) {
  double product = 1;
  for (; count; count >>= 1) {
    if (count & 1) product *= x;
    x *= x;
  }
  return product;
}

// For x that is not negative, and y that is not 0.
static inline double maths_positive_pow(double x, double y) {
  if (x == 1) return 1;
  if (y == 0.5) return sqrt(x);
  if (x == 0 || x > DBL_MAX || fabs(y) > 0x1p64) return (x > 1) == (y > 0) ? (double)INFINITY : 0;
  // Quick, and exact whenever the result can be. Rounding errors grow with the exponent, unless x is whole.
  if (y == floor(y) && fabs(y) <= (x == floor(x) ? 32 : 8)) {
    double product = maths_repeated_product(x, (unsigned)fabs(y));
    if (isnormal(product)) return y > 0 ? product : 1 / product;
  }
  MathsPair logarithm = maths_precise_log(x), power = maths_exact_product(y, logarithm.high);
  return maths_exp_of_sum(power.high, fabs(power.high) < 800 ? power.low + y * logarithm.low : 0);
}

static inline double maths_pow(double x, double y) {
  if (y == 0 || x == 1) return 1;
  if (isnan(x) || isnan(y)) return (double)NAN;
  bool whole = y == floor(y), odd = whole && y * 0.5 != floor(y * 0.5);
  if (x < 0 && isfinite(x) && !whole) return (double)NAN;
  double size = maths_positive_pow(fabs(x), y);
  return odd ? copysign(size, x) : size;
}

// One Newton step on an exact residual makes the roots of perfect cubes exact.
static inline double maths_cbrt(double x) {
  if (x == 0 || !isfinite(x)) return x;
  double scale = fabs(x) > 0x1p600 ? 0x1p200 : fabs(x) < 0x1p-600 ? 0x1p-200 : 1;
  double size = fabs(x) / (scale * scale * scale), root = maths_exp(maths_log(size) / 3);
  MathsPair square = maths_exact_product(root, root), cube = maths_exact_product(square.high, root);
  double residual = (cube.high - size) + (cube.low + square.low * root);
  return copysign((root - residual / (3 * square.high)) * scale, x);
}

// For a slope from 0 to 1: the angle of a whole number of eighths, plus a short series for what is left.
static inline double maths_gentle_atan(double slope) {
  static const double angles[] = {0.0,
                                  0.12435499454676144,
                                  0.24497866312686414,
                                  0.35877067027057225,
                                  0.4636476090008061,
                                  0.5585993153435624,
                                  0.6435011087932844,
                                  0.7188299996216245,
                                  0.7853981633974483};
  static const double terms[] = {-1 / 3.0,  1 / 5.0,  -1 / 7.0,  1 / 9.0,
                                 -1 / 11.0, 1 / 13.0, -1 / 15.0, 1 / 17.0};
  int eighths = (int)(slope * 8);
  double base = eighths / 8.0, rest = (slope - base) / (1 + slope * base), square = rest * rest;
  return angles[eighths] + (rest + rest * square * maths_polynomial(square, terms, 8));
}

static inline double maths_atan2(double y, double x) {
  if (isnan(x) || isnan(y)) return (double)NAN;
  double rise = fabs(y), run = fabs(x), angle;
  if (rise == 0)
    angle = 0;
  else if (rise == run)
    angle = MATHS_PI / 4;
  else if (rise < run)
    angle = maths_gentle_atan(rise / run);
  else
    angle = MATHS_PI / 2 - maths_gentle_atan(run / rise);
  return copysign(signbit(x) ? MATHS_PI - angle : angle, y);
}

static inline double maths_asin(double x) {
  return maths_atan2(x, sqrt((1 - x) * (1 + x)));
}

static inline double maths_acos(double x) {
  return maths_atan2(sqrt((1 - x) * (1 + x)), x);
}

static inline double maths_tanh(double x) {
  double twice = 2 * fabs(x);
  if (twice > 40) return copysign(1, x);
  double growth = twice < 0.35 ? twice + maths_exp_tail(twice) : maths_exp(twice) - 1;
  return copysign(growth / (growth + 2), x);
}
