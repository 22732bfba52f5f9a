// Algorithm 3 of Sarraf Shirazi et al.: some members are let out, to see whether they stay by themselves.
// A call that returns true has changed some body, and the world must then be exchanged.
#pragma once

#include "abstraction/bodies/bodies.h"
#include "abstraction/bodies/hierarchy.h"

// Collective. Lets members out of the bodies that are suspect or, with `all`, of all that are not being
// validated.
bool release_test_begin(Bodies *bodies, bool all);
// Collective.
bool release_test_has_suspects(const Bodies *bodies);
// Once a step: a member that is out fails if it loses touch with the rest, or drifts by its radius.
void release_test_watch(Bodies *bodies);
// Collective. Judges the validations that end in this step. Members that passed go back in, and the others
// leave.
bool release_test_conclude(Bodies *bodies, Hierarchy *hierarchy);
