#include "rules/effects.h"

#include "rules/lanes.h"
#include "space/walls.h"

enum { TARGET_OPERAND = 3 };

typedef struct {
  Row target; // on its way to another rank, a ticket
  uint32_t ordinal;
  uint64_t source, lot;
  uint32_t turn;
  Vec value;
} Influence;

void effects_begin(Effects *effects, Error *error) {
  effects->error = error;
  effects->deeds.count = effects->writers.count = effects->written.count = 0;
  effects->requests.count = effects->births.count = effects->birth_settings.count = 0;
  effects->influences = MAIL_OF(Influence);
}

void effects_free(Effects *effects) {
  free(effects->deeds.items);
  free(effects->writers.items);
  free(effects->written.items);
  free(effects->requests.items);
  free(effects->births.items);
  free(effects->birth_settings.items);
  mail_free(&effects->influences);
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
                           .source = table->id[rows[i]],
                           .lot = effects_lot(world, table->id[rows[i]], table->id[target]),
                           .turn = turn_of(instruction->action->kind),
                           .value = operand_vector(instruction->in, i)};
    int rank =
        target < table->owned ? world->comm->rank : halo_owner(&world->halo, target, &influence.target);
    mail_post(&effects->influences, rank, &influence);
  }
}

static void refuse_motion(const Effects *effects, const Action *action) {
  error_at(effects->error, action->origin,
           "at step %u, the %s is infinite or not a number; guard against dividing by 0, "
           "and against the root or log of a negative",
           effects->world->step, action->kind == ACTION_PUSH ? "force" : "move");
}

static void record_motion(Effects *effects, const Instruction *instruction, const Row *rows, size_t count) {
  const Action *action = instruction->action;
  Motion *sums = action->kind == ACTION_PUSH ? effects->loads->push.items : effects->loads->shift.items;
  if (!KERNEL_CALL(lanes_add_motion, instruction->in, rows, sums, count)) refuse_motion(effects, action);
}

static void record_writes(Effects *effects, const Instruction *instruction, const Row *rows, size_t count) {
  size_t parts = instruction->in[1] ? 3 : 1;
  LIST_PUSH(effects->deeds, (Deed){instruction->action, count});
  LIST_RESERVE(effects->writers, effects->writers.count + count);
  LIST_RESERVE(effects->written, effects->written.count + count * parts);
  for (size_t i = 0; i < count; i++) {
    effects->writers.items[effects->writers.count++] = rows[i];
    for (size_t part = 0; part < parts; part++)
      effects->written.items[effects->written.count++] = instruction->in[part][i];
  }
}

static void mark(World *world, Row row, uint8_t fate) {
  if (fate != FATE_REMOVED && !(world->agents.body && world->agents.body[row])) return;
  world->fate.items[row] |= fate;
  world->disturbed |= fate != FATE_LOOSENED;
}

static void record_births(Effects *effects, const Instruction *instruction, const Row *rows, size_t count) {
  World *world = effects->world;
  for (size_t i = 0; i < count; i++) {
    bool divides = instruction->action->kind == ACTION_DIVIDE;
    double type = divides ? world->agents.type[rows[i]] : instruction->in[0][i];
    if (type < 0)
      error_at(effects->error, instruction->action->origin,
               "at step %u, spawn() is given the type of an agent "
               "that was not found; add exists(...) to the rule's 'when'",
               world->step);
    LIST_PUSH(effects->births, (Birth){instruction->action, rows[i], (uint8_t)greater_of(type, 0)});
    if (divides) mark(world, rows[i], FATE_LEAVES);
  }
}

void effects_record(Effects *effects, const Instruction *instruction, const Row *rows, size_t count) {
  const Action *action = instruction->action;
  if (action->kind >= ACTION_SET_FACT) {
    const double *targets = instruction->in[TARGET_OPERAND];
    for (size_t i = 0; i < count; i++)
      LIST_PUSH(effects->requests,
                (Request){action, rows[i], targets ? targets[i] : 0, operand_vector(instruction->in, i)});
  } else if (action->target) {
    record_influences(effects, instruction, rows, count);
  } else if (action->on_newborn) {
    for (size_t i = 0; i < count; i++)
      LIST_PUSH(effects->birth_settings, (BirthSetting){action, effects->births.count - count + i,
                                                        operand_vector(instruction->in, i)});
  } else if (action->kind == ACTION_REMOVE) {
    for (size_t i = 0; i < count; i++) mark(effects->world, rows[i], FATE_REMOVED);
  } else if (action->kind == ACTION_PUSH || action->kind == ACTION_MOVE) {
    record_motion(effects, instruction, rows, count);
  } else if (action->kind == ACTION_SPAWN || action->kind == ACTION_DIVIDE) {
    record_births(effects, instruction, rows, count);
  } else {
    record_writes(effects, instruction, rows, count);
  }
}

bool effects_assign(World *world, const Action *action, Row row, Vec value, Error *error) {
  const Model *model = world->model;
  const Field *field = &model->fields.items[action->field];
  if (!types_hold(field->holders, world->agents.type[row])) return false;
  const char *objection = agents_objection(action->field, value);
  if (objection)
    return error_at(error, action->origin,
                    "at step %u, the value for '%s' %s; guard against that with 'when', or with "
                    "max() and min()",
                    world->step, field->name, objection);
  if (action->field == FIELD_POSITION) {
    Place place = world->agents.place[row];
    value = box_point(world->box, box_place(world->box, value, 0));
    value = walls_land(model, box_point(world->box, place), value, place.radius);
  }
  return agents_set(&world->agents, model, action->field, row, value);
}

static Vec changed_value(const World *world, const Action *action, Row row, Vec change) {
  Vec value = agents_get(&world->agents, world->model, action->field, row);
  if (action->kind == ACTION_ADD) return vec_add(change, value);
  int parts = world->model->fields.items[action->field].kind == VALUE_VECTOR ? world->box->dimensions : 1;
  for (int part = 0; part < parts; part++)
    value.at[part] = action->kind == ACTION_SCALE_UP ? value.at[part] * change.x : value.at[part] / change.x;
  return value;
}

static void apply(Effects *effects, const Action *action, Row row, Vec value) {
  World *world = effects->world;
  if (action->kind == ACTION_REMOVE) {
    mark(world, row, FATE_REMOVED);
    return;
  }
  if (action->kind == ACTION_MOVE) {
    if (agents_attached(&world->agents, row) && world->agents.held[row] == HELD_PINNED) return;
    Motion *shift = &effects->loads->shift.items[row];
    motion_set(shift, vec_add(motion_vector(*shift), value));
    if (!vec_is_finite(motion_vector(*shift))) refuse_motion(effects, action);
    return;
  }
  if (action->kind != ACTION_SET) value = changed_value(world, action, row, value);
  if (!effects_assign(world, action, row, value, effects->error) || action->field > FIELD_COHESION) return;
  mark(world, row,
       action->field == FIELD_COHESION ? FATE_LOOSENED
       : action->field == FIELD_MASS   ? FATE_REWEIGHED
                                       : FATE_LEAVES);
}

// An order that the state alone decides. The winner of the lot comes last, so that its setting stands.
static int in_order_of_effect(const void *first, const void *second) {
  const Influence *a = first, *b = second;
  if (a->target != b->target) return a->target < b->target ? -1 : 1;
  if (a->turn != b->turn) return a->turn < b->turn ? -1 : 1;
  if (a->lot != b->lot) return a->lot > b->lot ? -1 : 1;
  if (a->source != b->source) return a->source > b->source ? -1 : 1;
  return (a->ordinal > b->ordinal) - (a->ordinal < b->ordinal);
}

static void apply_influences(Effects *effects, const Library *library) {
  World *world = effects->world;
  Mail *mail = &effects->influences;
  mail_deliver(mail, world->comm);
  Influence *influences = (Influence *)mail->bytes.items;
  size_t count = mail_count(mail);
  for (size_t i = 0; i < count; i++)
    if (mail->ranks.items[i] != world->comm->rank)
      influences[i].target = halo_redeem(&world->halo, mail->ranks.items[i], influences[i].target);
  if (count > 1) qsort(influences, count, sizeof *influences, in_order_of_effect);
  for (size_t i = 0; i < count; i++)
    apply(effects, library->actions.items[influences[i].ordinal], influences[i].target, influences[i].value);
  mail_free(mail);
}

void effects_commit(Effects *effects, const Library *library) {
  const Row *row = effects->writers.items;
  const double *value = effects->written.items;
  for (size_t k = 0; k < effects->deeds.count; k++) {
    Deed deed = effects->deeds.items[k];
    bool is_vector = deed.action->value[1] != NULL;
    for (size_t i = 0; i < deed.count; i++, value += is_vector ? 3 : 1)
      apply(effects, deed.action, *row++,
            is_vector ? vec(value[0], value[1], value[2]) : vec(value[0], 0, 0));
  }
  bool influences = false;
  for (size_t i = 0; i < library->actions.count; i++)
    influences |= library->actions.items[i]->target && library->actions.items[i]->kind != ACTION_SEND;
  if (influences) apply_influences(effects, library);
}
