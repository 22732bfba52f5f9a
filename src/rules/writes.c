// Holds agents' writes to their own fields, until they are committed.
#include "rules/writes.h"

#include <string.h>

void writes_clear(Writes *writes) {
  writes->action_runs.count = writes->writers.count = writes->values.count = 0;
}

void writes_free(Writes *writes) {
  free(writes->action_runs.items);
  free(writes->writers.items);
  free(writes->values.items);
}

void writes_add(Writes *writes, const Instruction *instruction, const Row *rows, size_t count) {
  size_t parts = writes_operand_parts(instruction->action), first = writes->values.count;
  LIST_PUSH(writes->action_runs, (ActionRun){instruction->action, count});
  LIST_RESIZE(writes->writers, writes->writers.count + count);
  memcpy(writes->writers.items + writes->writers.count - count, rows, count * sizeof *rows);
  LIST_RESIZE(writes->values, first + count * parts);
  for (size_t part = 0; part < parts; part++)
    memcpy(writes->values.items + first + part * count, instruction->in[part], count * sizeof(double));
}

static inline __attribute__((always_inline)) bool
change_each(ActionKind kind, Numbers numbers, const Row *rows, const double *operands, size_t count) {
  bool failed = false;
  for (size_t i = 0; i < count; i++) {
    double *number = numbers.first + rows[i] * numbers.stride;
    *number = action_result(kind, *number, operands[i]);
    failed |= isnan(*number);
  }
  return !failed;
}

// The usual kinds are spelt out, so that their loops have no branch.
bool writes_change(ActionKind kind, Numbers numbers, const Row *rows, const double *operands, size_t count) {
  switch (kind) {
  case ACTION_SET: return change_each(ACTION_SET, numbers, rows, operands, count);
  case ACTION_ADD: return change_each(ACTION_ADD, numbers, rows, operands, count);
  default: return change_each(kind, numbers, rows, operands, count);
  }
}

// A factor leaves the unused part of a vector alone.
size_t writes_parts_changed(const Model *model, const Action *action) {
  if (model->fields.items[action->field].kind != VALUE_VECTOR) return 1;
  return action->value[1] ? 3 : (size_t)model->box.dimensions;
}

static bool change_column(Agents *agents, const Model *model, ActionRun action_run, const Row *rows,
                          const double *operands) {
  const Action *action = action_run.action;
  ValueKind kind = model->fields.items[action->field].kind;
  bool good = true;
  for (size_t i = 0; kind == VALUE_TRUTH && i < action_run.count; i++)
    ((uint8_t *)agents->variable[action->field])[rows[i]] = operands[i] != 0;
  for (size_t i = 0; kind == VALUE_CATEGORY && i < action_run.count; i++) {
    uint8_t *label = (uint8_t *)agents->variable[action->field] + rows[i];
    *label = operands[i] == NO_LABEL ? *label : (uint8_t)operands[i];
  }
  for (size_t part = 0; !kind_is_byte(kind) && part < writes_parts_changed(model, action); part++)
    good &= writes_change(
        action->kind,
        (Numbers){(double *)agents->variable[action->field] + part, kind == VALUE_VECTOR ? 3 : 1}, rows,
        operands + (action->value[1] ? part * action_run.count : 0), action_run.count);
  return good;
}

const Action *writes_commit_state(Writes *writes, Agents *agents, const Model *model) {
  const Action *failed = NULL;
  const Row *rows = writes->writers.items;
  const double *operands = writes->values.items;
  for (size_t k = 0; k < writes->action_runs.count; k++) {
    ActionRun action_run = writes->action_runs.items[k];
    if (!change_column(agents, model, action_run, rows, operands) && !failed) failed = action_run.action;
    rows += action_run.count;
    operands += action_run.count * writes_operand_parts(action_run.action);
  }
  writes_clear(writes);
  return failed;
}
