// The flows that move the medium itself, and so carry what is dissolved in it: the entries of `flows` that
// have no `for`, and whose velocity depends on place and time alone. The computed fluid is not among them.
#pragma once

#include "features/flows/settings.h"
#include "language/loader.h"
#include "rules/machine.h"

// In load_medium.c. Fills in the settings' `medium`, and each flow's `why_not_medium`. Once, after the rules.
void medium_load(Loader *loader);

typedef struct {
  Machine *machine;
  const Routine *routines[MEDIUM_PARTS][3];
  NodeList settings; // of those
} Medium;

void medium_init(Medium *medium, Machine *machine);
void medium_free(Medium *medium);
// It changes with the velocity, and is the same on all ranks. This and the next need a prepared machine.
uint64_t medium_signature(const Medium *medium);
// Not collective. One component of a part's velocity, in the middle of the present step.
void medium_sample(Medium *medium, MediumPart part, int axis, const Points *points, double *velocities,
                   Error *error);
