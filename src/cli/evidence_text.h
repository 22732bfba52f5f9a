// Prints the work that an observer has saved, and its estimate of its error.
#pragma once

#include "state/evidence.h"

// For rank 0 alone. Prints nothing for an observer that keeps none.
void evidence_print(const Evidence evidence[MAX_OBSERVERS]);
