// Changes that agents have decided to make to their own fields.
#pragma once

#include "rules/routine.h"
#include "world/agents.h"

// One action, taken by the next `count` writers.
typedef struct {
  const Action *action;
  size_t count;
} ActionRun;

// All zeros is none.
typedef struct {
  LIST(ActionRun) action_runs;
  RowList writers;
  LIST(double) values; // one number for each writer, or three
} Writes;

void writes_clear(Writes *writes);
void writes_free(Writes *writes);
void writes_add(Writes *writes, const Instruction *instruction, const Row *rows, size_t count);

// Carries out writes to state variables, in order, and clears them. Returns an action that gave a value
// which is not a number, or NULL.
const Action *writes_commit_state(Writes *writes, Agents *agents, const Model *model);

// For those who commit writes elsewhere.
// Numbers that lie `stride` apart, of which an ActionRun changes those of its rows.
typedef struct {
  double *first;
  size_t stride;
} Numbers;

// False if that has made one that is not a number.
bool writes_change(ActionKind kind, Numbers numbers, const Row *rows, const double *operands, size_t count);
size_t writes_parts_changed(const Model *model, const Action *action);
static inline size_t writes_operand_parts(const Action *action) {
  return action->value[1] ? 3 : 1;
}

// What a part of a field becomes.
static inline double action_result(ActionKind kind, double old, double operand) {
  switch (kind) {
  case ACTION_ADD: return operand + old;
  case ACTION_SCALE_UP: return old * operand;
  case ACTION_SCALE_DOWN: return old / operand;
  default: return operand;
  }
}
