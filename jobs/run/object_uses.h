// How often each object has been used so far by agents' plans, as a curve and as uses.csv. Nothing here is
// collective.
#pragma once

#include "engine/simulation.h"
#include "jobs/run/curve.h"

void uses_append(Curve *uses, const Model *model, const Simulation *simulation);
// Writes no file if the curve has no columns.
bool uses_write(const Curve *uses, const Model *model, const char *folder, Error *error);
