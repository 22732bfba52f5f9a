// The values of a process's shared terms, before its rules run. Leaders and agents in no group compute them.
// A follower extrapolates its own last values by their trend, and adds the error of its leader's
// extrapolation. It computes them again after a period that grows while such tests pass, and at once if an
// input jumps, a branch changes or an estimate leaves the range of true values.
#pragma once

#include "abstraction/groups/cost.h"
#include "rules/machine.h"

typedef struct {
  const Routine *inputs; // stores those of the inputs that are not columns
  const Routine *all;    // stores the terms, and then whether the neighbours are resolved
} TermRoutines;

typedef struct {
  Machine *machine;
  SharingCost *cost;
  TermRoutines routines[MAX_PROCESSES];
  TermSurvey survey;
  double (*stores)[BLOCK];
  LIST(uint8_t) due;        // by owned row
  LIST(double) surprises;   // by term of the process, and then by group + 1
  LIST(uint8_t) has_jumped; // by group + 1: its leader's values have jumped
} Estimates;

// Compiles into the machine's library.
void estimates_init(Estimates *estimates, Machine *machine, SharingCost *cost);
void estimates_free(Estimates *estimates);
// Collective. Unless the process is at rest, gives every agent of its types the step's values, and has the
// machine take them.
void estimates_begin(Estimates *estimates, size_t process);
// After the process has run.
void estimates_end(Estimates *estimates);
