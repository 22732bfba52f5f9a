// Sums what acts on a body's members, in fixed point.
//
// A body may coast. While the rules push its members by their places alone, it keeps the last sum of those
// pushes until it has come a little way, and only then asks for another.
#pragma once

#include "abstraction/body_step.h"
#include "motion/loads.h"
#include "rules/rules.h"

// Before the loads are begun: wakes the members whose pushes are wanted in this step.
void burdens_rouse(Bodies *bodies, Drive drive);
// Every rank must call this. Adds up the loads on the members that are awake.
void burdens_gather(Bodies *bodies, const Loads *loads);
// Puts a body and its loads in the block, and clears its burden. False if they were too large to add up.
bool burdens_unload(Bodies *bodies, Row body, BodyBlock *block);
// Notes that some point of a body has moved this far.
void burdens_coast(Bodies *bodies, Row body, double distance);
