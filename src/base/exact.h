// A sum of doubles that does not depend on the order of its terms, whatever their range.
// Terms are cut at fixed binary places, and the four highest pieces in use are added as integers, after
// Demmel and Nguyen's reproducible summation. It keeps 80 bits below the largest term, for up to 2^35 terms.
#pragma once

#include "base/comm.h"

enum { EXACT_LIMBS = 4 };

// All zeros is an empty sum.
typedef struct {
  int64_t limb[EXACT_LIMBS]; // highest first
  int32_t top;               // the place of limb 0
  float unbounded;           // the sum of the terms that are infinite or NaN
} ExactSum;

void exact_add(ExactSum *sum, double term);
// Gives the same bits as adding each, in less time.
void exact_add_all(ExactSum *sum, const double *terms, size_t count);
void exact_merge(ExactSum *sum, const ExactSum *other);
double exact_value(const ExactSum *sum);
// Collective: the value over all ranks.
double exact_total(const ExactSum *sum, const Comm *comm);
// The same for several, in the two reductions that one takes.
void exact_totals(const ExactSum *sums, size_t count, const Comm *comm, double *values);
