// Adds terms to tallies, merges them, and gives their values.
#include "features/keys/tally.h"

#include "features/keys/entries.h"

#include <string.h>

size_t key_tally_size(KeyQueryKind kind) {
  return kind == KEY_QUERY_SUM ? sizeof(KeySum) : kind == KEY_QUERY_MIN ? sizeof(KeyLeast) : sizeof(double);
}

static void add_to_sum(KeySum *sum, double term) {
  if (!isfinite(term)) {
    if (term != -INFINITY) sum->rising++;
    if (term != INFINITY) sum->falling++;
    return;
  }
  bool is_largest = fabs(term) > fabs(sum->largest) || (term == -sum->largest && term > 0);
  exact_add(&sum->rest, is_largest ? sum->largest : term);
  if (is_largest) sum->largest = term;
}

static void add_to_least(KeyLeast *least, uint64_t word) {
  uint64_t loser = word > least->first ? least->first : word;
  if (word > least->first) least->first = word;
  if (loser > least->second) least->second = loser;
}

void key_tally_add(KeyQueryKind kind, void *tally, double term) {
  if (kind == KEY_QUERY_SUM)
    add_to_sum(tally, term);
  else if (kind != KEY_QUERY_MIN)
    *(double *)tally += 1;
  else if (!isnan(term))
    add_to_least(tally, ~key_level(term));
}

void key_tally_merge(KeyQueryKind kind, void *tally, const void *other) {
  if (kind == KEY_QUERY_SUM) {
    KeySum *sum = tally;
    const KeySum *added = other;
    exact_merge(&sum->rest, &added->rest);
    add_to_sum(sum, added->largest);
    sum->rising += added->rising;
    sum->falling += added->falling;
  } else if (kind == KEY_QUERY_MIN) {
    add_to_least(tally, ((const KeyLeast *)other)->first);
    add_to_least(tally, ((const KeyLeast *)other)->second);
  } else {
    *(double *)tally += *(const double *)other;
  }
}

bool key_tally_is_empty(KeyQueryKind kind, const void *tally) {
  if (kind == KEY_QUERY_MIN) return ((const KeyLeast *)tally)->first == 0;
  if (kind != KEY_QUERY_SUM) return *(const double *)tally == 0;
  const KeySum *sum = tally;
  return sum->largest == 0 && sum->rising == 0 && sum->falling == 0;
}

static double value_of_sum(KeySum sum, double own) {
  if (!isfinite(own) && own != -INFINITY) sum.rising--;
  if (!isfinite(own) && own != INFINITY) sum.falling--;
  if (sum.rising || sum.falling) return !sum.falling ? INFINITY : !sum.rising ? -INFINITY : NAN;
  if (own != sum.largest) {
    if (isfinite(own)) exact_add(&sum.rest, -own);
    exact_add(&sum.rest, sum.largest);
  }
  return exact_value(&sum.rest);
}

static double value_of_least(KeyLeast least, const double *own) {
  uint64_t word = own && ~key_level(*own) == least.first ? least.second : least.first,
           bits = word >> 63 ? word : ~word & INT64_MAX;
  double value = INFINITY;
  if (word) memcpy(&value, &bits, sizeof value);
  return value;
}

double key_tally_value(KeyQueryKind kind, const void *tally, const double *own) {
  if (kind == KEY_QUERY_SUM) return value_of_sum(*(const KeySum *)tally, own ? *own : 0);
  if (kind == KEY_QUERY_MIN) return value_of_least(*(const KeyLeast *)tally, own);
  return *(const double *)tally - (own != NULL);
}
