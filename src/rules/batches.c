// Fetches the columns that the next batches of agents will need.
#include "rules/batches.h"

static void add_column(LookAhead *look_ahead, const void *items, size_t size) {
  look_ahead->columns[look_ahead->count].items = items;
  look_ahead->columns[look_ahead->count].size = size;
  look_ahead->count += items != NULL;
}

void look_ahead_survey(const Routine *routine, bool is_used[COLUMN_USES]) {
  const Instruction *at = routine->instructions.items;
  for (; at->code != CODE_RESULT && at->code != CODE_FILTER; at++) {
    bool computes = at->code == CODE_COMPUTE, acts = at->code == CODE_ACT;
    if (computes && at->node->op == OP_LOAD) is_used[at->node->index] = true;
    is_used[FIELD_POSITION] |= at->is_here;
    is_used[FIELD_ID] |= computes && at->node->op == OP_RANDOM;
    is_used[PUSHES] |= acts && at->action->kind == ACTION_PUSH;
    is_used[SHIFTS] |= acts && at->action->kind == ACTION_MOVE;
  }
  if (at->byte_test.load) is_used[at->byte_test.load->index] = true;
}

void look_ahead_start(LookAhead *look_ahead, const bool is_used[COLUMN_USES], const Agents *agents,
                      const Forces *forces) {
  const Model *model = agents->model;
  look_ahead->count = look_ahead->next = look_ahead->end = 0;
  if (is_used[FIELD_ID]) add_column(look_ahead, agents->table.id, sizeof *agents->table.id);
  if (is_used[FIELD_POSITION]) add_column(look_ahead, agents->remainder, sizeof *agents->remainder);
  if (is_used[FIELD_POSITION] || is_used[FIELD_RADIUS])
    add_column(look_ahead, agents->position, sizeof *agents->position);
  if (is_used[FIELD_VELOCITY] || is_used[FIELD_MASS])
    add_column(look_ahead, agents->motion, sizeof *agents->motion);
  for (size_t field = FIRST_VARIABLE; field < model->fields.count; field++)
    if (is_used[field])
      add_column(look_ahead, agents->variable[field], variable_size(&model->fields.items[field]));
  if (is_used[PUSHES]) add_column(look_ahead, forces->push.items, sizeof(Vec4f));
  if (is_used[SHIFTS]) add_column(look_ahead, forces->shift.items, sizeof(Vec4f));
}

void look_ahead_advance(LookAhead *look_ahead, Row rows) {
  Row first = look_ahead->next, end = look_ahead->end - first < rows ? look_ahead->end : first + rows;
  for (size_t i = 0; i < look_ahead->count; i++) {
    size_t size = look_ahead->columns[i].size;
    for (size_t byte = (first * size + CACHE_LINE - 1) / CACHE_LINE * CACHE_LINE; byte < end * size;
         byte += CACHE_LINE)
      __builtin_prefetch(look_ahead->columns[i].items + byte, 0, 2);
  }
  look_ahead->next = end;
}
