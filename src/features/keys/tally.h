// A count, a sum or a least value that is the same in any order of its terms, and from which one term can be
// taken out again without loss.
#pragma once

#include "base/exact.h"
#include "features/keys/settings.h"

// The largest term is kept apart, so that the rest keep their precision when it is taken out.
typedef struct {
  ExactSum rest;
  double largest;
  uint32_t rising, falling; // the infinite terms; one that is not a number is both
} KeySum;

// The two least terms, as words that sort the other way; 0 for none.
typedef struct {
  uint64_t first, second;
} KeyLeast;

// All zeros is an empty one. An array of them takes only key_tally_size() for each.
typedef union {
  double count;
  KeySum sum;
  KeyLeast least;
} KeyTally;

size_t key_tally_size(KeyQueryKind kind);
void key_tally_add(KeyQueryKind kind, void *tally, double term);
void key_tally_merge(KeyQueryKind kind, void *tally, const void *other);
bool key_tally_is_empty(KeyQueryKind kind, const void *tally);
// Without the term `own`, which it has taken in, unless that is NULL.
double key_tally_value(KeyQueryKind kind, const void *tally, const double *own);
