// Carries a world's substances with the flow.
#pragma once

#include "features/substances/concentration.h"

struct Machine;

typedef struct Advection Advection;

// NULL if no substance is carried. It reads nothing until the first update.
Advection *advection_create(struct Machine *machine);
// Accepts NULL.
void advection_free(Advection *advection);
// These two are collective, and for a substance that is carried. The first returns how many sub-steps the
// flow needs in the present update: 1 or more, or 0 after a failure.
uint32_t advection_plan(Advection *advection, Concentration *concentration, Error *error);
// Moves it through one of those, and commits it. `levels` has the values of the model's nodes, by serial.
void advection_step(Advection *advection, Concentration *concentration, const double *levels, Error *error);

// The memory that it takes for each cell of one of a model's substances, at its peak.
double advection_bytes(const Model *model, size_t substance);
