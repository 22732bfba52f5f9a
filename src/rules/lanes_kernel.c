#include "base/simd.h"
#include "rules/lanes.h"

#define LOOP(name, formula)                                                                                  \
  static void each_##name(const double *first, const double *second, const double *third,                    \
                          double *restrict out, size_t count) {                                              \
    for (size_t i = 0; i < count; i++) {                                                                     \
      __attribute__((unused)) double a = first[i], b = second[i], c = third[i];                              \
      out[i] = (formula);                                                                                    \
    }                                                                                                        \
  }
ARITHMETIC(LOOP)

void KERNEL(lanes_calculate)(Op op, const double *const in[], double *out, size_t count) {
#define LOOP_NAME(name, formula) each_##name,
  static void (*const loops[])(const double *, const double *, const double *, double *,
                               size_t) = {ARITHMETIC(LOOP_NAME)};
  loops[op](in[0], in[1] ? in[1] : in[0], in[2] ? in[2] : in[0], out, count);
}

SIMD void store_scaled(double *out, Words words, double offset, double scale) {
  for (int lane = 0; lane < LANES; lane++) out[lane] = ((double)(int32_t)words[lane] + offset) * scale;
}

void KERNEL(lanes_random)(RandomKey key, const uint64_t *ids, const Row *rows, const Row *others,
                          double *const out[], size_t count) {
  for (size_t i = 0; i < count; i += LANES) {
    uint64_t first[LANES], second[LANES];
    for (size_t lane = 0; lane < LANES; lane++) {
      first[lane] = ids[rows[i + lane]];
      second[lane] = others ? ids[others[i + lane]] : 0;
    }
    Quads bits = simd_random_bits(key, first, second);
    // As random_fraction(), through a signed word, which converts in one instruction.
    for (int part = 0; part < MOST_RESULTS; part++)
      store_scaled(out[part] + i, bits.at[part] ^ 1U << 31, 0x1p31 + 0.5, 0x1p-32);
  }
}

void KERNEL(lanes_offset)(const Agents *agents, const Row *rows, const Row *others, double *const out[],
                          size_t count) {
  const Vec quantum = agents->box->quantum;
  for (size_t i = 0; i < count; i += LANES) {
    Quads from = simd_gather_quads(agents->place, rows + i),
          to = simd_gather_quads(agents->place, others + i);
    for (int axis = 0; axis < 3; axis++)
      store_scaled(out[axis] + i, to.at[axis] - from.at[axis], 0, quantum.at[axis]);
  }
}

// Each term is first rounded to the last place that the whole sum can have, after which adding is exact.
double KERNEL(lanes_sum)(const double *terms, size_t count) {
  if (count <= 2) return count == 2 ? terms[0] + terms[1] : terms[0];
  const uint64_t exponent_bits = UINT64_C(0x7ff) << 52;
  int32_t highest = 0;
  for (size_t i = 0; i < count; i++) {
    int32_t exponent = (int32_t)((maths_bits(terms[i]) & exponent_bits) >> 32);
    highest = exponent > highest ? exponent : highest;
  }
  double bound = maths_from_bits((uint64_t)highest << 32) * 2 * (double)count;
  double rounder = 6 * maths_from_bits(maths_bits(bound) & exponent_bits), sum = 0;
  if (rounder > DBL_MAX) {
    // So near to overflowing, only the terms that have done so count.
    for (size_t i = 0; i < count; i++)
      sum += isnan(terms[i]) || fabs(terms[i]) > 0x1p960 ? terms[i] * INFINITY : 0;
    return sum;
  }
  // Within one binade, a double's bits count its last places.
  uint64_t places = 0;
  for (size_t i = 0; i < count; i++) places += maths_bits(terms[i] + rounder) - maths_bits(rounder);
  return maths_from_bits(maths_bits(rounder) + places) - rounder;
}
