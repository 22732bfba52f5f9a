// Runs every agent's rules for a step.
#pragma once

#include "rules/machine.h"

typedef struct Rules Rules;

// Compiles into the machine's library. On the adaptive schedule, members ignore the touch of types that their
// rules do not ask about.
Rules *rules_create(Machine *machine, bool adaptive);
void rules_free(Rules *rules);
// How the rules of a step push and move the members of bodies.
typedef struct {
  bool by_place;   // they only push, by a member's place and by what never changes
  uint32_t regime; // never 0; while it stays the same, so does that push at each place
} Drive;

// Begins a step, and wakes the members for which it brings something new.
Drive rules_plan(Rules *rules);
// Once the loads are begun.
void rules_begin(Rules *rules, Error *error);
// These three are collective. Runs a process, for the groups that share it and for the other agents, and
// commits their state.
void rules_run(Rules *rules, size_t process);
// Lets neighbours read that state.
void rules_publish(Rules *rules, size_t process);
// Runs the rules outside processes, commits the effects, and leaves births in machine->effects.
void rules_finish(Rules *rules);
// How often this rank has tried a rule, for an agent or for a whole cohort.
uint64_t rules_tried(const Rules *rules);
