// Changes that agents, or groups, have decided to make to their own fields.
#pragma once

#include "rules/routine.h"
#include "space/groups.h"

// One action, taken by the next `count` writers.
typedef struct {
  const Action *action;
  size_t count;
} Deed;

// All zeros is none.
typedef struct {
  LIST(Deed) deeds;
  RowList writers;
  LIST(double) values; // one number for each writer, or three
} Writes;

void writes_clear(Writes *writes);
void writes_free(Writes *writes);
void writes_add(Writes *writes, const Instruction *instruction, const Row *rows, size_t count);

// These two carry the writes out, in order, and clear them. They return an action that gave a value which is
// not a number, or NULL.
// The writes must be to state variables.
const Action *writes_commit_state(Writes *writes, Agents *agents, const Model *model);
// The writers are leaders.
const Action *writes_commit_pooled(Writes *writes, Groups *groups, const Agents *agents);

// What a part of a field becomes.
static inline double action_result(ActionKind kind, double old, double operand) {
  switch (kind) {
  case ACTION_ADD: return operand + old;
  case ACTION_SCALE_UP: return old * operand;
  case ACTION_SCALE_DOWN: return old / operand;
  default: return operand;
  }
}
