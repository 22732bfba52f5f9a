// The velocity fields that a model imports.
#pragma once

#include "base/comm.h"
#include "geometry/points.h"
#include "model/model.h"

typedef struct Currents Currents;

// NULL if the model has none.
Currents *currents_create(const Model *model);
void currents_free(Currents *currents);
// Collective.
bool currents_check(Currents *currents, const Comm *comm, Error *error);
// The velocity and then the shear rate, where `out` is not NULL.
void currents_sample(Currents *currents, int index, uint32_t step, const Points *points, double *const out[4],
                     Error *error);
