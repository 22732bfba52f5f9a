// Collects the actions that rules take, and commits them.
#include "rules/effects.h"

#include "base/contest.h"
#include "rules/lanes.h"
#include "world/walls.h"

enum { TARGET_OPERAND = 3 };

typedef struct {
  Row target; // on its way to another rank, a remote index
  uint32_t ordinal;
  Contender source;
  uint32_t turn;
  Vec value;
} Influence;

void effects_begin(Effects *effects, Error *error) {
  effects->error = error;
  effects->requests.count = effects->births.count = effects->birth_settings.count = 0;
  effects->changing.count = 0;
  effects->influences = SPARSE_EXCHANGE_OF(Influence);
}

void effects_free(Effects *effects) {
  writes_free(&effects->state);
  writes_free(&effects->members_state);
  free(effects->changing.items);
  writes_free(&effects->body);

  reactions_free(&effects->reactions);
  free(effects->requests.items);
  free(effects->births.items);
  free(effects->birth_settings.items);
  sparse_free(&effects->influences);
}

// What others do to an agent: settings come first, then factors, then additions.
static uint32_t turn_of(ActionKind kind) {
  return kind == ACTION_ADD ? 2 : kind == ACTION_SCALE_UP || kind == ACTION_SCALE_DOWN;
}

static void record_influences(Effects *effects, const Instruction *instruction, const Row *rows,
                              size_t count) {
  const World *world = effects->world;
  const Table *table = &world->agents.table;
  for (size_t i = 0; i < count; i++) {
    if (instruction->in[TARGET_OPERAND][i] < 0) continue;
    Row target = (Row)instruction->in[TARGET_OPERAND][i];
    Influence influence = {.target = target,
                           .ordinal = instruction->ordinal,
                           .source = contest_enter(contest_key(world->model->seed, world->step),
                                                   table->id[rows[i]], table->id[target]),
                           .turn = turn_of(instruction->action->kind),
                           .value = operand_vector(instruction->in, i)};
    int rank =
        target < table->owned ? world->comm->rank : halo_owner(&world->halo, target, &influence.target);
    sparse_send(&effects->influences, rank, &influence);
  }
}

void effects_refuse_motion(const Effects *effects, const Action *action) {
  error_at(effects->error, action->origin,
           "at step %u, the %s is infinite or not a number; guard against dividing by 0, "
           "and against the root or log of a negative",
           effects->world->step, action->kind == ACTION_PUSH ? "force" : "move");
}

static void record_motion(Effects *effects, const Instruction *instruction, const Row *rows, size_t count) {
  const Action *action = instruction->action;
  Vec4f *sums = action->kind == ACTION_PUSH ? effects->forces->push.items : effects->forces->shift.items;
  if (!KERNEL_CALL(lanes_add_motion, instruction->in, rows, sums, count))
    effects_refuse_motion(effects, action);
}

static void mark(World *world, Row row, uint8_t fate) {
  if (fate != FATE_REMOVED && !(world->agents.body && world->agents.body[row])) return;
  world->fate.items[row] |= fate;
  world->disturbed = true;
}

void effects_refuse_type(const Effects *effects, const Action *action) {
  error_at(effects->error, action->origin,
           "at step %u, spawn() is given the type of an agent that was not found; add exists(...) to the "
           "rule's 'when'",
           effects->world->step);
}

static void record_births(Effects *effects, const Instruction *instruction, const Row *rows, size_t count) {
  World *world = effects->world;
  for (size_t i = 0; i < count; i++) {
    bool divides = instruction->action->kind == ACTION_DIVIDE;
    double type = divides ? world->agents.type[rows[i]] : instruction->in[0][i];
    if (type < 0) effects_refuse_type(effects, instruction->action);
    LIST_PUSH(effects->births, (Birth){instruction->action, rows[i], (uint8_t)greater_of(type, 0)});
    if (divides) mark(world, rows[i], FATE_LEAVES);
  }
}

static bool may_leave_body(const Action *action) {
  return action->kind == ACTION_REMOVE || action->kind == ACTION_DIVIDE ||
         (action->type && action->type->wakes) || (action->kind == ACTION_MOVE && action->target) ||
         (action_writes_field(action) && action->field < FIRST_VARIABLE && !action->on_newborn);
}

static void record_requests(Effects *effects, const Instruction *instruction, const Row *rows, size_t count) {
  const Action *action = instruction->action;
  const double *targets = instruction->in[TARGET_OPERAND];
  bool sets_label =
      action->kind == ACTION_SET_FACT && effects->world->model->facts.items[action->subject].category;
  for (size_t i = 0; i < count; i++)
    if (!sets_label || instruction->in[0][i] != NO_LABEL)
      LIST_PUSH(effects->requests, (Request){instruction->action, rows[i], targets ? targets[i] : 0,
                                             operand_vector(instruction->in, i)});
}

static void record_writes(Effects *effects, const Instruction *instruction, const Row *rows, size_t count) {
  const Action *action = instruction->action;
  if (!action->on_newborn) {
    writes_add(action->field < FIRST_VARIABLE ? &effects->body
               : effects->for_members         ? &effects->members_state
                                              : &effects->state,
               instruction, rows, count);
    return;
  }
  for (size_t i = 0; i < count; i++)
    LIST_PUSH(effects->birth_settings,
              (BirthSetting){action, effects->births.count - count + i, operand_vector(instruction->in, i)});
}

void effects_record(Effects *effects, const Instruction *instruction, const Row *rows, size_t count) {
  const Action *action = instruction->action;
  if (effects->proxy && effects->proxy->record(effects->proxy->context, instruction, rows, count)) return;
  for (size_t i = 0;
       effects->for_members && !action_is_influence(action) && may_leave_body(action) && i < count; i++)
    LIST_PUSH(effects->changing, rows[i]);
  if (action_is_influence(action)) {
    record_influences(effects, instruction, rows, count);
    return;
  }
  switch (action->kind) {
  case ACTION_SET:
  case ACTION_ADD:
  case ACTION_SCALE_UP:
  case ACTION_SCALE_DOWN: record_writes(effects, instruction, rows, count); break;
  case ACTION_REMOVE:
    for (size_t i = 0; i < count; i++) mark(effects->world, rows[i], FATE_REMOVED);
    break;
  case ACTION_PUSH:
  case ACTION_MOVE: record_motion(effects, instruction, rows, count); break;
  case ACTION_SPAWN:
  case ACTION_DIVIDE: record_births(effects, instruction, rows, count); break;
  case ACTION_INVITE:
    for (size_t i = 0; i < count; i++)
      LIST_PUSH(effects->reactions.invitations,
                (Invitation){rows[i], (Row)instruction->in[TARGET_OPERAND][i], action, 0});
    break;
  case ACTION_SET_FACT:
  case ACTION_ADD_FACT: record_requests(effects, instruction, rows, count); break;
  case ACTION_FEATURE:
    if (action->type->record)
      action->type->record(effects->world, action, rows, instruction->in, count, effects->error);
    else
      record_requests(effects, instruction, rows, count);
  }
}

static bool refuse_value(const World *world, const Action *action, const char *objection, Error *error) {
  return error_at(
      error, action->origin,
      "at step %u, the value for '%s' %s; guard against that with 'when', or with max() and min()",
      world->step, world->model->fields.items[action->field].name, objection);
}

bool effects_assign(World *world, const Action *action, Row row, Vec value, Error *error) {
  const Model *model = world->model;
  const Field *field = &model->fields.items[action->field];
  if (!types_hold(field->holders, world->agents.type[row])) return false;
  if (action->may_be_void && isnan(value.x)) return false;
  if (field->kind == VALUE_CATEGORY && value.x == NO_LABEL) return false;
  const char *objection = agents_refusal(action->field, value);
  if (objection) return refuse_value(world, action, objection, error);
  if (action->accumulates)
    value = agents_dither(&world->agents, action->field, value, dither_of_step(world->step));
  if (action->field == FIELD_POSITION) {
    Position position = world->agents.position[row];
    Vec wanted = box_point(world->box, box_position(world->box, value, 0)),
        landed = walls_land(model, box_point(world->box, position), wanted, position.radius);
    if (!vec_is_zero(vec_sub(landed, wanted))) value = landed;
  }
  return agents_set(&world->agents, model, action->field, row, value);
}

Vec effects_changed_value(const World *world, const Action *action, Row row, Vec change) {
  Vec value = agents_get(&world->agents, world->model, action->field, row);
  if (action->kind == ACTION_ADD) return vec_add(change, value);
  int parts = world->model->fields.items[action->field].kind == VALUE_VECTOR ? world->box->dimensions : 1;
  for (int part = 0; part < parts; part++)
    value.at[part] = action_result(action->kind, value.at[part], change.x);
  return value;
}

// Without inertia, only whether a mass is 0 bears on motion.
static void leave_body(World *world, int field, Row row) {
  const Agents *agents = &world->agents;
  if (!agents->is_adaptive) {
    if (field != FIELD_COHESION) mark(world, row, field == FIELD_MASS ? FATE_REWEIGHED : FATE_LEAVES);
  } else if (field != FIELD_MASS || world->model->physics.inertial ||
             (agents->motion[row].mass == 0) != (agents->held[row] == HELD_PINNED)) {
    mark(world, row, FATE_LEAVES);
  }
}

static void displace(Effects *effects, const Action *action, Row row, Vec step) {
  World *world = effects->world;
  const Agents *agents = &world->agents;
  if (agents_attached(agents, row)) {
    forces_engage(effects->forces, world, row);
    if (agents->is_adaptive && agents->held[row] != HELD_PINNED && !vec_is_zero(step))
      mark(world, row, FATE_LEAVES);
  }
  Vec4f *shift = &effects->forces->shift.items[row];
  motion_set(shift, vec_add(motion_vector(*shift), step));
  if (!vec_is_finite(motion_vector(*shift))) effects_refuse_motion(effects, action);
}

static void apply(Effects *effects, const Action *action, Row row, Vec value) {
  World *world = effects->world;
  if (action->kind == ACTION_REMOVE) {
    mark(world, row, FATE_REMOVED);
    return;
  }
  if (action->kind == ACTION_MOVE) {
    displace(effects, action, row, value);
    return;
  }
  if (action->kind != ACTION_SET) value = effects_changed_value(world, action, row, value);
  if (effects_assign(world, action, row, value, effects->error) && action->field < FIRST_VARIABLE &&
      world->agents.body)
    leave_body(world, action->field, row);
}

// An order that the state alone decides. The winner of the contest comes last, so that its setting stands.
static int in_order_of_effect(const void *first, const void *second) {
  const Influence *a = first, *b = second;
  if (a->target != b->target) return a->target < b->target ? -1 : 1;
  if (a->turn != b->turn) return a->turn < b->turn ? -1 : 1;
  int order = contest_order(b->source, a->source);
  if (order) return order;
  return (a->ordinal > b->ordinal) - (a->ordinal < b->ordinal);
}

void effects_deliver(Effects *effects, const Library *library) {
  World *world = effects->world;
  SparseExchange *exchange = &effects->influences;
  bool any = false;
  for (size_t i = 0; i < library->actions.count; i++) any |= action_is_influence(library->actions.items[i]);
  if (!any) return;
  sparse_exchange(exchange, world->comm);
  for (size_t i = 0; i < sparse_count(exchange); i++) {
    Influence *influence = sparse_record(exchange, i);
    if (exchange->ranks.items[i] != world->comm->rank)
      influence->target = halo_owned_row(&world->halo, exchange->ranks.items[i], influence->target);
    if (agents_attached(&world->agents, influence->target) &&
        may_leave_body(library->actions.items[influence->ordinal]))
      LIST_PUSH(effects->changing, influence->target);
  }
}

Row effects_target(const Effects *effects, size_t influence) {
  return ((const Influence *)sparse_record(&effects->influences, influence))->target;
}

static void apply_each(Effects *effects, Writes *writes) {
  const Row *row = writes->writers.items;
  const double *value = writes->values.items;
  for (size_t k = 0; k < writes->action_runs.count; k++) {
    ActionRun action_run = writes->action_runs.items[k];
    size_t count = action_run.count;
    bool is_vector = action_run.action->value[1] != NULL;
    for (size_t i = 0; i < count; i++)
      apply(effects, action_run.action, *row++,
            is_vector ? vec(value[i], value[count + i], value[2 * count + i]) : vec(value[i], 0, 0));
    value += is_vector ? 3 * count : count;
  }
  writes_clear(writes);
}

void effects_refuse_nan(Effects *effects, const Action *action) {
  if (action)
    refuse_value(effects->world, action, agents_refusal(FIRST_VARIABLE, vec(NAN, 0, 0)), effects->error);
}

void effects_commit_state(Effects *effects) {
  World *world = effects->world;
  apply_each(effects, &effects->members_state);
  effects_refuse_nan(effects, writes_commit_state(&effects->state, &world->agents, world->model));
}

void effects_commit(Effects *effects, const Library *library) {
  apply_each(effects, &effects->body);
  Influence *influences = (Influence *)effects->influences.bytes.items;
  size_t count = sparse_count(&effects->influences);
  if (count > 1) qsort(influences, count, sizeof *influences, in_order_of_effect);
  for (size_t i = 0; i < count; i++)
    apply(effects, library->actions.items[influences[i].ordinal], influences[i].target, influences[i].value);
  sparse_free(&effects->influences);
}
