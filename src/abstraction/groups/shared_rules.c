// Runs a process once for a whole group, on the fixed schedule.
#include "abstraction/groups/shared_rules.h"

static bool load_pooled(void *context, const Node *load, const Row *rows, size_t count, double *values) {
  const World *world = ((const SharedRules *)context)->machine->world;
  const Groups *groups = groups_of(world);
  if (!groups->pooled[load->index]) return false;
  const Pooled *pooled = groups->pooled[load->index] + load->part;
  const Row *slots = group_columns(&world->agents)->slot;
  size_t parts = (size_t)groups_parts(groups, load->index);
  for (size_t i = 0; i < count; i++) values[i] = pooled[slots[rows[i]] * parts].value;
  return true;
}

// What a group does to another agent or adds to a global, it does once for each of its members.
static void influence_for_all(Effects *effects, const Instruction *instruction, const Row *rows,
                              size_t count) {
  const uint32_t *sizes = groups_of(effects->world)->size;
  const Row *slots = group_columns(&effects->world->agents)->slot;
  ActionKind kind = instruction->action->kind;
  bool is_factor = kind == ACTION_SCALE_UP || kind == ACTION_SCALE_DOWN;
  double operands[3][BLOCK];
  Instruction for_all = *instruction;
  for (int part = 0; part < 3 && instruction->in[part]; part++) {
    for (size_t i = 0; i < count; i++) {
      double size = sizes[slots[rows[i]]], value = instruction->in[part][i];
      operands[part][i] = is_factor ? maths_pow(value, size) : value * size;
    }
    for_all.in[part] = operands[part];
  }
  const Proxy *proxy = effects->proxy;
  effects->proxy = NULL;
  effects_record(effects, &for_all, rows, count);
  effects->proxy = proxy;
}

static bool record(void *context, const Instruction *instruction, const Row *rows, size_t count) {
  SharedRules *shared = context;
  const World *world = shared->machine->world;
  const Action *action = instruction->action;
  uint32_t order = map_find(&sharing_settings(world->model)->order_of, (uintptr_t)action);
  if (order != MAP_ABSENT) {
    for (size_t i = 0; i < count; i++)
      orders_give(&shared->orders, order, group_columns(&world->agents)->slot[rows[i]],
                  operand_vector(instruction->in, i));
  } else if (action_writes_own_state(action)) {
    writes_add(&shared->pooled, instruction, rows, count);
  } else if ((action_is_influence(action) && action->kind != ACTION_SET) ||
             (action->kind == ACTION_ADD_FACT &&
              world->model->facts.items[action->subject].role == FACT_GLOBAL)) {
    influence_for_all(&shared->machine->effects, instruction, rows, count);
  } else {
    return false;
  }
  return true;
}

static bool change_pooled(Groups *groups, ActionRun action_run, const Row *slots, const double *operands) {
  const Action *action = action_run.action;
  size_t stride = 2 * (size_t)groups_parts(groups, action->field);
  Pooling pooling = sharing_settings(groups->model)->attributes[action->field].pooling;
  bool good = true,
       forgets = map_find(&sharing_settings(groups->model)->forgetting, (uintptr_t)action) != MAP_ABSENT &&
                 pooling != POOL_SAME;
  for (size_t part = 0; part < writes_parts_changed(groups->model, action); part++) {
    good &= writes_change(action->kind, (Numbers){&groups->pooled[action->field][part].value, stride}, slots,
                          operands + (action->value[1] ? part * action_run.count : 0), action_run.count);
    for (size_t i = 0; forgets && i < action_run.count; i++) {
      Pooled *pooled = &groups_pooled(groups, action->field, slots[i])[part];
      pooled->base = NAN;
      if (pooling == POOL_SUM) pooled->value *= groups->size[slots[i]];
    }
  }
  return good;
}

// Returns an action that gave a value which is not a number, or NULL.
static const Action *commit_pooled(Writes *writes, Groups *groups, const Agents *agents) {
  const Action *failed = NULL;
  Row *slots = writes->writers.items;
  const double *operands = writes->values.items;
  for (size_t i = 0; i < writes->writers.count; i++) slots[i] = group_columns(agents)->slot[slots[i]];
  for (size_t k = 0; k < writes->action_runs.count; k++) {
    ActionRun action_run = writes->action_runs.items[k];
    if (!change_pooled(groups, action_run, slots, operands) && !failed) failed = action_run.action;
    slots += action_run.count;
    operands += action_run.count * writes_operand_parts(action_run.action);
  }
  writes_clear(writes);
  return failed;
}

static void run(void *context) {
  SharedRules *shared = context;
  Effects *effects = &shared->machine->effects;
  Groups *groups = groups_of(effects->world);
  shared->leaders.count = 0;
  for (Row group = 0; group < groups->table.owned; group++)
    if (groups->leader[group] && groups->level[group] >= shared->process->level)
      LIST_PUSH(shared->leaders, groups->leader_rows.items[group]);
  orders_begin(&shared->orders, shared->process, groups);
  const Proxy proxy = {shared, load_pooled, record};
  effects->proxy = &proxy;
  rules_run_on(shared->rules, &shared->leaders);
  effects->proxy = NULL;
  orders_pass_on(&shared->orders, effects);
  effects_refuse_nan(effects, commit_pooled(&shared->pooled, groups, &effects->world->agents));
}

void shared_rules_take_over(SharedRules *shared, Machine *machine, Rules *rules, size_t process) {
  shared->machine = machine;
  shared->rules = rules;
  shared->process = shared_process(machine->world->model, process);
  if (shared->process->level != NEVER_SHARED)
    rules_delegate(rules, (Delegate){shared->process->level, run, shared});
}

void shared_rules_free(SharedRules *shared) {
  writes_free(&shared->pooled);
  orders_free(&shared->orders);
  free(shared->leaders.items);
}
