// The sums of concentrations that a network's reactions conserve.
#pragma once

#include "features/substances/chemistry.h"

// Sets the network's invariants, which belong to the model.
void invariants_find(Model *model, ReactionNetwork *network);
// Raises negative `values` to 0, and gives the invariants the values that they have at `start` by changing
// the most plentiful species. Invariants that a `held` species has a part in are left alone. False, with
// nothing changed, if that would make some value negative.
bool invariants_restore(const ReactionNetwork *network, const double *start, SubstanceSet held,
                        double *values);
