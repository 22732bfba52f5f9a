// Adds doubles so that the sum does not depend on their order.
#include "base/exact.h"

#include "base/memory.h"

#include <math.h>
#include <string.h>

enum { LIMB_BITS = 28, PIECES = 3, EXPONENT_BIAS = 1075 };
static const int64_t limb_unit = INT64_C(1) << LIMB_BITS;

static void raise_top(ExactSum *sum, int32_t top) {
  int rise = top - sum->top;
  if (rise <= 0) return;
  for (int i = EXACT_LIMBS - 1; i >= 0; i--) sum->limb[i] = i >= rise ? sum->limb[i - rise] : 0;
  sum->top = top;
}

void exact_add(ExactSum *sum, double term) {
  if (term == 0) return;
  if (!isfinite(term)) {
    sum->unbounded += (float)term;
    return;
  }
  uint64_t bits;
  memcpy(&bits, &term, sizeof bits);
  int exponent = (int)(bits >> 52 & 0x7ff);
  uint64_t mantissa = (bits & ((UINT64_C(1) << 52) - 1)) | (uint64_t)(exponent > 0) << 52;
  exponent += exponent == 0;
  int place = exponent / LIMB_BITS;
  __extension__ unsigned __int128 pieces = (unsigned __int128)mantissa << exponent % LIMB_BITS;
  raise_top(sum, place + PIECES - 1);
  for (int i = 0; i < PIECES; i++, pieces >>= LIMB_BITS) {
    int64_t piece = (int64_t)(pieces & (uint64_t)(limb_unit - 1));
    int limb = sum->top - place - i;
    if (limb < EXACT_LIMBS) sum->limb[limb] += term < 0 ? -piece : piece;
  }
}

// Once the top is known, the pieces are the digits of a scaled term, which vector code can cut off.
void exact_add_all(ExactSum *sum, const double *terms, size_t count) {
  int32_t exponent = 0;
  for (size_t i = 0; i < count; i++) {
    uint64_t bits;
    memcpy(&bits, &terms[i], sizeof bits);
    int32_t own = (int32_t)(bits >> 52) & 0x7ff;
    exponent = own > exponent ? own : exponent;
  }
  if (exponent == 0 || exponent == 0x7ff) {
    for (size_t i = 0; i < count; i++) exact_add(sum, terms[i]);
    return;
  }
  raise_top(sum, exponent / LIMB_BITS + PIECES - 1);
  double scale = ldexp(1, EXPONENT_BIAS - sum->top * LIMB_BITS);
  int64_t limbs[EXACT_LIMBS] = {0};
  for (size_t i = 0; i < count; i++) {
    double rest = terms[i] * scale;
#pragma GCC unroll 4
    for (int limb = 0; limb < EXACT_LIMBS; limb++) {
      int32_t piece = (int32_t)rest;
      limbs[limb] += piece;
      rest = (rest - piece) * (double)limb_unit;
    }
  }
  for (int limb = 0; limb < EXACT_LIMBS; limb++) sum->limb[limb] += limbs[limb];
}

void exact_merge(ExactSum *sum, const ExactSum *other) {
  ExactSum aligned = *other;
  raise_top(sum, other->top);
  raise_top(&aligned, sum->top);
  for (int i = 0; i < EXACT_LIMBS; i++) sum->limb[i] += aligned.limb[i];
  sum->unbounded += other->unbounded;
}

double exact_value(const ExactSum *sum) {
  if (sum->unbounded != 0) return sum->unbounded;
  ExactSum carried = *sum;
  for (int i = EXACT_LIMBS - 1; i > 0; i--) {
    carried.limb[i - 1] += carried.limb[i] / limb_unit;
    carried.limb[i] %= limb_unit;
  }
  double value = 0;
  for (int i = 0; i < EXACT_LIMBS; i++) value = value * (double)limb_unit + (double)carried.limb[i];
  return ldexp(value, (sum->top - EXACT_LIMBS + 1) * LIMB_BITS - EXPONENT_BIAS);
}

// The greatest of each over the ranks.
typedef struct {
  double top, has_positive, has_negative; // the last two of unbounded terms; a NaN is both
} SumSurvey;

void exact_totals(const ExactSum *sums, size_t count, const Comm *comm, double *values) {
  SumSurvey *seen = NEW(SumSurvey, count);
  uint64_t *limbs = NEW(uint64_t, count * EXACT_LIMBS);
  for (size_t i = 0; i < count; i++)
    seen[i] = (SumSurvey){sums[i].top, !(sums[i].unbounded <= 0), !(sums[i].unbounded >= 0)};
  comm_max(comm, (double *)seen, 3 * count);
  for (size_t i = 0; i < count; i++) {
    ExactSum aligned = sums[i];
    raise_top(&aligned, (int32_t)seen[i].top);
    memcpy(limbs + i * EXACT_LIMBS, aligned.limb, sizeof aligned.limb);
  }
  comm_sum(comm, limbs, count * EXACT_LIMBS);
  for (size_t i = 0; i < count; i++) {
    ExactSum total = {.top = (int32_t)seen[i].top};
    memcpy(total.limb, limbs + i * EXACT_LIMBS, sizeof total.limb);
    if (seen[i].has_positive > 0)
      values[i] = seen[i].has_negative > 0 ? NAN : INFINITY;
    else
      values[i] = seen[i].has_negative > 0 ? -INFINITY : exact_value(&total);
  }
  free(limbs);
  free(seen);
}

double exact_total(const ExactSum *sum, const Comm *comm) {
  double value;
  exact_totals(sum, 1, comm, &value);
  return value;
}
