// Members that leave a body because of a rule. A member that a rule removes, moves, reshapes or unpins takes
// that very step as a free agent, and wakes those beside it. So its siblings, and their forces on it, are
// found before the rule takes effect.
#pragma once

#include "abstraction/bodies/bodies.h"
#include "motion/forces.h"

// All zeros is none.
typedef struct {
  RowList members; // that may leave in this step, in rising order
  Pairs siblings;  // each of those, with each sibling that it is tied to
  LIST(ContactForce) forces;
} Departures;

void departures_free(Departures *departing);
// Before the effects are committed. `changing` has owned members, in any order and some twice.
void departures_prepare(Departures *departing, World *world, const Forces *forces, const RowList *changing);
// After the free agents have moved: moves those of the members that do leave. Returns how many they are.
size_t departures_move(Departures *departing, Bodies *bodies, Forces *forces, Error *error);
// Collective. Their siblings yield, unless they are pinned.
void departures_wake_neighbours(const Departures *departing, World *world);
