// Takes members out of their bodies, and updates the bodies and their trees of meta-agents.
#pragma once

#include "abstraction/bodies/bodies.h"
#include "abstraction/bodies/hierarchy.h"

// Collective. Of the bodies that are marked in `affected`, takes out the members whose fate is to die or
// leave and, if their validation is `concluding`, those that failed it. The world must then be exchanged.
void regrouping_carry_out(Bodies *bodies, Hierarchy *hierarchy, const bool *affected, bool concluding);
// Not collective. Makes an owned member free.
void regrouping_release(World *world, Row member);
