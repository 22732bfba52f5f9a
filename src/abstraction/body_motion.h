// Moves the bodies that are free, and their members with them.
#pragma once

#include "abstraction/bodies.h"
#include "motion/loads.h"

// Collective, after the free agents have moved. A member that its body takes through a wall
// stays behind, and is marked as leaving. Marks in `changed`, by row, the bodies that need a new fit, and
// returns whether any rank has one.
bool body_motion_advance(Bodies *bodies, const Loads *loads, bool *changed, Error *error);
