// A member that a rule removes, moves, reshapes or unpins takes that very step as a free agent, and wakes
// those beside it. So its fellows, and their forces on it, are found before the rule takes effect.
#pragma once

#include "abstraction/bodies/bodies.h"
#include "motion/forces.h"

// All zeros is none.
typedef struct {
  RowList members; // that may leave in this step, in rising order
  Pairs fellows;   // each of those, with each fellow that it is tied to
  LIST(ContactForce) forces;
} Partings;

void partings_free(Partings *partings);
// Before the effects are committed. `changing` has owned members, in any order and some twice.
void partings_foresee(Partings *partings, World *world, const Loads *loads, const RowList *changing);
// After the free agents have moved: moves those of the members that do leave. Returns how many they are.
size_t partings_let_go(Partings *partings, Bodies *bodies, Loads *loads, Error *error);
// Collective. Their fellows yield, unless they are pinned.
void partings_tell_fellows(const Partings *partings, World *world);
