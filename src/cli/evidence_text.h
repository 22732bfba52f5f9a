// An observer's evidence in words, for people.
#pragma once

#include "state/evidence.h"

// For rank 0 alone. Prints nothing for an observer that keeps none.
void evidence_print(const Evidence evidence[MAX_OBSERVERS]);
