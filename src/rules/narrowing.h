// Finds the sums over neighbours for which single precision is enough.
#pragma once

#include "rules/routine.h"

// Sets `may_narrow` on each sum that the recipe only scales and adds on its way into a push or a move, which
// are kept in single precision. Its count may be used in any way.
void narrowing_mark(Routine *routine, const Recipe *recipe);
