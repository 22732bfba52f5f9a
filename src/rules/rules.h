// Runs every agent's rules for a step.
#pragma once

#include "rules/machine.h"

typedef struct Rules Rules;

// Compiles into the machine's library.
Rules *rules_create(Machine *machine);
void rules_free(Rules *rules);
// How the rules of a step push and move the members of bodies.
typedef struct {
  bool any;         // some rule may
  bool by_position; // they only push, by a member's place and by what never changes
  uint32_t regime;  // never 0; while it stays the same, so does that push at each place
} Drive;

// Begins a step, and makes pending the rules of members for which it brings something new.
void rules_plan(Rules *rules);
Drive rules_drive(const Rules *rules);
// These five are collective. Call it once the loads are begun.
void rules_begin(Rules *rules, Error *error);
// Runs a process, and commits its state.
void rules_run(Rules *rules, size_t process);
// Lets neighbours read that state.
void rules_publish(Rules *rules, size_t process);
// Runs the rules outside processes, and commits their state. machine->effects then knows all that is to come.
void rules_finish(Rules *rules);
// In place of those four, for a few owned agents on a rank that acts as if it were alone. Their rules may ask
// only for the space's own sets. The cost follows their number.
void rules_run_wave(Rules *rules, const RowList *rows, Error *error);
// Commits the other effects, and leaves births in machine->effects.
void rules_commit(Rules *rules);
// An observer's part in the next process. The agents whose roles have this level or more are left out of it.
typedef struct {
  unsigned level;
  void (*run)(void *context); // collective; comes before the state is committed, if any rule is due
  void *context;
} Delegate;

void rules_delegate(Rules *rules, Delegate delegate);
// For a delegate: runs the process on these owned rows, whatever their roles and even if they are pinned.
void rules_run_on(Rules *rules, const RowList *rows);

// How often this rank has tried a rule for an agent.
uint64_t rules_tried(const Rules *rules);
