// Moves the bodies that are free, and their members with them.
#pragma once

#include "abstraction/bodies/bodies.h"
#include "motion/forces.h"

// These are collective, and come after the free agents have moved. A member that its body takes through a
// wall stays behind, and is marked as leaving. On the adaptive schedule, so does one that only meets a wall.
// Returns the members of the owned bodies that were near a wall.
uint64_t body_motion_carry(Bodies *bodies, const Forces *forces, Error *error);
// On the fixed schedule. Also marks in `changed`, by row, the bodies that need a new fit, and returns whether
// any rank has one.
bool body_motion_advance(Bodies *bodies, const Forces *forces, bool *changed, Error *error);
