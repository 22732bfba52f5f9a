// Whether a difference matters. An interval that merely excludes 0 does not say so: with enough seeds, the
// smallest difference is detectable. So the interval is held against a margin, as in a test of equivalence.
#pragma once

#include "jobs/compare/paired.h"

// In rising order of concern.
typedef enum { VERDICT_WITHIN, VERDICT_UNDECIDED, VERDICT_BEYOND } Verdict;

// Of an interval against the range that does not matter. An interval of NaNs is undecided.
Verdict verdict_on_interval(double low, double high, double least, double most);
// `margin` is a share of the mean without abstraction.
Verdict verdict_on_difference(PairedEstimate estimate, double margin);
const char *verdict_name(Verdict verdict);
