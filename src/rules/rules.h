// Runs every agent's rules for a step.
#pragma once

#include "rules/machine.h"

typedef struct Rules Rules;

// Compiles into the machine's library.
Rules *rules_create(Machine *machine);
void rules_free(Rules *rules);
// Collective. The world must be settled. Commits the effects, and leaves births in machine->effects.
void rules_apply(Rules *rules, Error *error);
// How often this rank has tried a rule, for an agent or for a whole cohort.
uint64_t rules_tried(const Rules *rules);
