// Moves the bodies that are free, and their members with them.
#pragma once

#include "abstraction/bodies.h"
#include "motion/loads.h"

// Every rank must call this, after the free agents have moved. A member that its body takes through a wall
// stays behind, and is marked as leaving. Marks in `changed`, by row, the bodies that need a new fit.
void body_motion_advance(Bodies *bodies, const Loads *loads, bool *changed, Error *error);
