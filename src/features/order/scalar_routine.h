// Routines for one agent at a time. They use the first lane of the machine's registers, and leave to the
// machine whatever is not plain arithmetic or a load.
#pragma once

#include "rules/machine.h"

struct Turns;

typedef struct {
  int code;             // an arithmetic Op, or one of those in scalar_routine.c
  uint8_t stride, part; // of a load
  const double *in[3];
  double *out;
  void *const *column;
  RandomKey key;
  const Instruction *instruction;
} ScalarInstruction;

typedef struct {
  LIST(ScalarInstruction) instructions;
  const double *const *results;
  const Rule *rule; // or NULL
  bool needs_block; // the machine runs some of it
} ScalarRoutine;

// `conditions` may be NULL. Those of them that are the same for all agents are tested first, since a routine
// leaves them out. With `notes_looks`, speculation_note_look() comes before anything is read of other agents.
ScalarRoutine scalar_routine_compile(const Machine *machine, const Routine *routine,
                                     const NodeList *conditions, bool notes_looks);
void scalar_routine_free(ScalarRoutine *routine);
// Call when the step has changed.
void scalar_routine_prepare(ScalarRoutine *routine, const World *world);
// For the agent in the frame of the turns, to whose deeds it adds. False if a condition fails.
bool scalar_routine_run(const ScalarRoutine *routine, struct Turns *turns);
