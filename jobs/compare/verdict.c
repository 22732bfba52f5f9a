// Judges an interval against a margin of equivalence.
#include "jobs/compare/verdict.h"

#include <math.h>

Verdict verdict_on_interval(double low, double high, double least, double most) {
  if (low >= least && high <= most) return VERDICT_WITHIN;
  return low > most || high < least ? VERDICT_BEYOND : VERDICT_UNDECIDED;
}

Verdict verdict_on_difference(PairedEstimate estimate, double margin) {
  double allowed = margin * fabs(estimate.off);
  return verdict_on_interval(estimate.low, estimate.high, -allowed, allowed);
}

const char *verdict_name(Verdict verdict) {
  static const char *const NAMES[] = {
      [VERDICT_WITHIN] = "within", [VERDICT_UNDECIDED] = "undecided", [VERDICT_BEYOND] = "beyond"};
  return NAMES[verdict];
}
