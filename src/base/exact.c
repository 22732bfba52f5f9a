// Adds doubles so that the sum does not depend on their order.
#include "base/exact.h"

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

double exact_total(const ExactSum *sum, const Comm *comm) {
  double seen[] = {sum->top, !(sum->unbounded <= 0), !(sum->unbounded >= 0)};
  comm_max(comm, seen, 3);
  if (seen[1] > 0) return seen[2] > 0 ? NAN : INFINITY;
  if (seen[2] > 0) return -INFINITY;
  ExactSum total = *sum;
  raise_top(&total, (int32_t)seen[0]);
  comm_sum(comm, (uint64_t *)total.limb, EXACT_LIMBS);
  return exact_value(&total);
}
