// Carries out at once what a rule has decided in an agent's turn.
#include "features/keys/in_turns.h"
#include "features/keys/transfers.h"
#include "features/order/turns.h"
#include "motion/integrator.h"
#include "population/births.h"

enum { ROWS_AT_ONCE = 256 };

// Every change to a row comes after one of these, so that it can be undone and passed on.
#define SAVE(turns, column, row)                                                                             \
  ((turns)->speculation ? speculation_save((turns)->speculation, (void *)&(column), sizeof *(column), row)   \
                        : (void)0)

// This needs no column, which would seldom be in the cache.
static bool is_own_patch(const Turns *turns, Row row) {
  return row < turns->world->patches.count;
}

static void publish(Turns *turns, Row row) {
  if (turns->speculation) speculation_note_change(turns, row);
}

// Returns where it was.
static Position depart(Turns *turns, Row row, bool returns) {
  publish(turns, row);
  if (turns->speculation) speculation_note_move(turns->speculation, UNDO_DEPARTURE, row);
  lookups_note_departure(turns, row, returns);
  if (turns->settings->jumps) jumps_note_departure(turns, turns_position(turns, row));
  turns->is_disturbed = true;
  return turns_position(turns, row);
}

static void arrive(Turns *turns, Row row, const Position *from) {
  if (turns->speculation) speculation_note_move(turns->speculation, UNDO_ARRIVAL, row);
  lookups_note_arrival(turns, row, from);
  if (turns->settings->jumps) jumps_note_arrival(turns, turns_position(turns, row));
  turns->is_disturbed = true;
  if (turns->settings->touches && 2.0 * turns->world->agents.position[row].radius > turns->touching_reach)
    turns_interrupt(turns, INTERRUPT_EXCHANGE);
}

static Position begin_move(Turns *turns, Row row) {
  Agents *agents = &turns->world->agents;
  Position from = depart(turns, row, true);
  SAVE(turns, agents->position, row);
  SAVE(turns, agents->remainder, row);
  SAVE(turns, agents->motion, row);
  if (agents->cohesion) SAVE(turns, agents->cohesion, row);
  return from;
}

// It counts from the end of the turn. The members of its new group may be on any rank.
static void note_changed_key(Turns *turns, Row row) {
  if (turns->speculation)
    turns_interrupt(turns, INTERRUPT_EXCHANGE);
  else
    LIST_PUSH(turns->rekeyed, row);
}

void deeds_write_variable(Turns *turns, const Deed *deed) {
  const Action *action = deed->action;
  Agents *agents = &turns->world->agents;
  const Field *field = &agents->model->fields.items[action->field];
  size_t size = variable_size(field);
  if (action->target &&
      !(is_own_patch(turns, deed->target) ? field->holders & agents->model->patches
                                          : types_hold(field->holders, agents->type[deed->target])))
    return;
  if (field->kind == VALUE_CATEGORY && deed->value.x == NO_LABEL) return;
  if (turns->speculation)
    speculation_save(turns->speculation, &agents->variable[action->field], size, deed->target);
  if (field->read_by_others) publish(turns, deed->target);
  if (field->is_key && turns->settings->far_types &&
      (action->kind != ACTION_SET ||
       agents_get(agents, agents->model, action->field, deed->target).x != deed->value.x))
    note_changed_key(turns, deed->target);
  if (deed->value.x >= (double)NEWBORN && deed->value.x < 0x1p64 &&
      agents->model->fields.items[FIELD_ID].read_by_others)
    error_at(
        &turns->error, action->origin,
        "at step %u, '%s' is set to the id of an agent that was born in this step, and has none until all "
        "have had their turns; pass the newborn over, as with 'where other.id < 2 ^ 53'",
        turns->world->step, field->name);
  if (size == 1) {
    ((uint8_t *)agents->variable[action->field])[deed->target] = (uint8_t)deed->value.x;
    return;
  }
  double *numbers = (double *)agents->variable[action->field] + deed->target * (size / sizeof(double));
  for (int part = 0; part < (field->kind == VALUE_VECTOR ? agents->box->dimensions : 1); part++) {
    numbers[part] = action_result(action->kind, numbers[part], deed->value.at[action->value[1] ? part : 0]);
    if (isnan(numbers[part])) effects_refuse_nan(&turns->core->machine->effects, action);
  }
}

static void write_built_in(Turns *turns, const Deed *deed) {
  World *world = turns->world;
  const Action *action = deed->action;
  Position from = begin_move(turns, deed->target);
  effects_assign(world, action, deed->target,
                 action->kind == ACTION_SET ? deed->value
                                            : effects_changed_value(world, action, deed->target, deed->value),
                 &turns->error);
  arrive(turns, deed->target, &from);
}

static void move_to(Turns *turns, const Deed *deed) {
  World *world = turns->world;
  Agents *agents = &world->agents;
  if (deed->value.x < 0) return;
  Row row = deed->target, goal = (Row)deed->value.x;
  Position from = begin_move(turns, row);
  if (world->model->walls.count > 0) {
    effects_assign(world, deed->action, row, agents_point(agents, goal), &turns->error);

  } else {
    Position to = agents->position[goal];
    to.radius = from.radius;
    agents->position[row] = to;
    agents->remainder[row] = agents->remainder[goal];
  }
  arrive(turns, row, &from);
}

static void move(Turns *turns, const Deed *deed) {
  World *world = turns->world;
  if (!vec_is_finite(deed->value)) effects_refuse_motion(&turns->core->machine->effects, deed->action);
  if (turns->error.status != STATUS_OK || world->agents.motion[deed->target].mass == 0) return;
  Position from = begin_move(turns, deed->target);
  Vec way = integrator_displace(world, deed->target, deed->value);
  if (!deed->action->target) turns->moved = vec_add(turns->moved, way);
  arrive(turns, deed->target, &from);
}

static void jump(Turns *turns, const Deed *deed) {
  Vec goal;
  if (!jumps_draw(turns, deed, &goal)) return;
  Position from = begin_move(turns, deed->target);
  agents_place(&turns->world->agents, deed->target, goal);
  arrive(turns, deed->target, &from);
}

void deeds_set_velocity(Turns *turns) {
  Agents *agents = &turns->world->agents;
  Row row = turns->frame.rows[0];
  if (vec_is_zero(turns->moved) && vec_is_zero(motion_vector(agents->motion[row]))) return;
  publish(turns, row);
  SAVE(turns, agents->motion, row);
  motion_set(&agents->motion[row], vec_scale(turns->moved, 1 / agents->model->dt));
}

static void remove_agent(Turns *turns, Row row) {
  depart(turns, row, false);
  SAVE(turns, turns->world->fate.items, row);
  turns->world->fate.items[row] |= FATE_REMOVED;
}

static void mark_claimed(Turns *turns, Row row) {
  uint8_t **claimed = turns_claimed(&turns->world->agents);
  publish(turns, row);
  SAVE(turns, *claimed, row);
  (*claimed)[row] = true;
}

Row deeds_add_row(Turns *turns, Origin origin, Error *error) {
  World *world = turns->world;
  Table *table = &world->agents.table;
  Row row = table->count;
  if (row >= turns->zeroed) {
    if (!initialiser_has_room(turns->core->initialiser, row - table->owned + ROWS_AT_ONCE, origin, error))
      return ROW_NONE;
    table_resize(table, turns->zeroed = row + ROWS_AT_ONCE);
  }
  table->count = row + 1;
  LIST_PUSH(world->fate, 0);
  if (turns->settings->far_types) keys_note_new_row(world, row);
  return row;
}

static Row add_child(Turns *turns, const Action *action) {
  Row child = deeds_add_row(turns, action->origin, &turns->error);
  if (child != ROW_NONE && turns->speculation) speculation_note_birth(turns, child);
  return child;
}

static void set_defaults(Turns *turns, Row child) {
  World *world = turns->world;
  unsigned type = world->agents.type[child];
  const ScalarRoutines *defaults = &turns->routines[type].defaults;
  Row parent = turns->frame.rows[0];
  turns->frame.rows[0] = child;
  for (size_t i = 0; i < defaults->count; i++) {
    scalar_routine_run(&defaults->items[i], turns);
    effects_assign(world, &world->model->types.items[type].defaults.items[i], child,
                   operand_vector(defaults->items[i].results, 0), &turns->error);
  }
  turns->frame.rows[0] = parent;
}

// Its settings follow the deed, up to `end` at most.
static void spawn(Turns *turns, const Deed *deed, const Deed *end) {
  World *world = turns->world;
  if (deed->value.x < 0) effects_refuse_type(&turns->core->machine->effects, deed->action);
  Row child = deed->value.x < 0 ? ROW_NONE : add_child(turns, deed->action);
  if (child == ROW_NONE) return;
  births_begin(world, (Birth){deed->action, deed->target, (uint8_t)deed->value.x}, child);
  set_defaults(turns, child);
  bool is_placed = false;
  for (const Deed *setting = deed + 1; setting < end && setting->action && setting->action->on_newborn;
       setting++) {
    effects_assign(world, setting->action, child, setting->value, &turns->error);
    is_placed |= setting->action->field == FIELD_POSITION;
  }
  if (!is_placed) births_set_down(world, deed->target, child);
  arrive(turns, child, NULL);
}

static void divide(Turns *turns, const Deed *deed) {
  const Table *table = &turns->world->agents.table;
  Row child = add_child(turns, deed->action);
  if (child == ROW_NONE) return;
  Position from = depart(turns, deed->target, true);
  for (size_t i = 0; turns->speculation && i < table->columns.count; i++)
    speculation_save(turns->speculation, table->columns.items[i].alias, table->columns.items[i].size,
                     deed->target);
  births_divide(turns->world, (Birth){deed->action, deed->target, 0}, child);
  arrive(turns, deed->target, &from);
  arrive(turns, child, NULL);
}

static void change_fact(Turns *turns, const Deed *deed) {
  const Action *action = deed->action;
  World *world = turns->world;
  if (world->model->facts.items[action->subject].category && deed->value.x == NO_LABEL) return;
  double before = world->scene.facts[action->subject];
  bool adds = action->kind == ACTION_ADD_FACT;
  if (!scene_set(&world->scene, action->subject, adds ? before + deed->value.x : deed->value.x,
                 action->origin, world->step, &turns->error))
    return;
  if (turns->speculation)
    speculation_note_value(turns->speculation, (ValueChange){.kind = adds ? CHANGE_ADD_FACT : CHANGE_SET_FACT,
                                                             .subject = (uint64_t)action->subject,
                                                             .operand = deed->value.x,
                                                             .before = before});
  if (turns->settings->reads_facts) machine_prepare(turns->core->machine);
}

// Only its feature can carry it out, at the end of the turn, and that needs all the ranks.
static void request(Turns *turns, const Deed *deed) {
  LIST_PUSH(
      turns->core->machine->effects.requests,
      (Request){deed->action, turns->frame.rows[0], deed->action->target ? deed->target : 0, deed->value});
  if (turns->speculation) turns_interrupt(turns, INTERRUPT_EXCHANGE);
}

static void carry_out(Turns *turns, const Deed *deed, const Deed *end) {
  const Action *action = deed->action;
  // One that has been removed has left every index, and what it does to itself no longer matters.
  bool is_gone = !is_own_patch(turns, deed->target) && turns_is_removed(turns, deed->target);
  switch (action->kind) {
  case ACTION_SET:
  case ACTION_ADD:
  case ACTION_SCALE_UP:
  case ACTION_SCALE_DOWN:
    if (action->on_newborn) break;
    if (action->field >= FIRST_VARIABLE)
      deeds_write_variable(turns, deed);
    else if (!is_gone)
      (action->may_be_void ? move_to : write_built_in)(turns, deed);
    break;
  case ACTION_MOVE:
    if (!is_gone) move(turns, deed);
    break;
  case ACTION_REMOVE:
    if (!is_gone) remove_agent(turns, deed->target);
    if (!is_gone && turns->settings->counts_links) request(turns, deed);
    break;
  case ACTION_SPAWN: spawn(turns, deed, end); break;
  case ACTION_DIVIDE:
    if (!is_gone) divide(turns, deed);
    break;
  case ACTION_SET_FACT:
  case ACTION_ADD_FACT: change_fact(turns, deed); break;
  case ACTION_FEATURE:
    if (action->type->is_for_turns)
      request(turns, deed);
    else if (!is_gone)
      jump(turns, deed);
    break;
  default: break;
  }
}

void deeds_carry_out(Turns *turns) {
  const Deed *end = turns->deeds.items + turns->deeds.count;
  for (const Deed *deed = turns->deeds.items; deed < end; deed++)
    if (!deed->action)
      mark_claimed(turns, deed->target);
    else if (deed->action->type == &TRANSFER_ACTION)
      deed += far_sets_transfer(turns, deed, end) - 1;
    else
      carry_out(turns, deed, end);
}
