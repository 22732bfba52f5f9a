// Compiles the rules that run in turns, and takes one agent's turn.
#include "features/order/turns.h"

#include "rules/compiled_rules.h"

static bool leave_load(void *context, const Node *load, const Row *rows, size_t count, double *values) {
  (void)context, (void)load, (void)rows, (void)count, (void)values;
  return false;
}

static bool note_deeds(void *context, const Instruction *instruction, const Row *rows, size_t count) {
  Turns *turns = context;
  for (size_t i = 0; i < count; i++)
    LIST_PUSH(turns->deeds,
              (Deed){instruction->action, instruction->in[3] ? (Row)instruction->in[3][i] : rows[i],
                     operand_vector(instruction->in, i)});
  return true;
}

// move_to() is given the agent in place of its coordinates, which would only be turned back into a position.
static const Routine *compile_rule(Library *library, Rule rule, TypeRoutines *routines) {
  Action *actions = NEW(Action, rule.actions.count);
  LIST_PUSH(routines->copies, actions);
  for (size_t i = 0; i < rule.actions.count; i++) {
    Action *action = &actions[i];
    *action = rule.actions.items[i];
    if (!action->may_be_void) continue;
    action->value[0] = action->value[1]->argument[0];
    action->value[1] = action->value[2] = NULL;
  }
  rule.actions.items = actions;
  return compiled_rules_routine(library, &rule);
}

static void compile_rules(Turns *turns, const Type *type, int process, TypeRoutines *routines) {
  Machine *machine = turns->core->machine;
  bool notes_looks = turns->speculation;
  for (const Rule *rule = type->rules.items; rule < type->rules.items + type->rules.count; rule++) {
    if (!rule->is_in_turn || rule->process != process) continue;
    if (rule->option == 1)
      routines->choice = scalar_routine_compile(
          machine, routine_compile(&machine->library, &(Recipe){.results = {rule->choice}}), NULL,
          notes_looks);
    ScalarRoutine routine = scalar_routine_compile(machine, compile_rule(&machine->library, *rule, routines),
                                                   &rule->conditions, notes_looks);
    routine.rule = rule;
    LIST_PUSH(routines->rules, routine);
  }
}

static void compile_type(Turns *turns, const Type *type, TypeRoutines *routines) {
  Machine *machine = turns->core->machine;
  for (size_t process = 0; process < turns->world->model->processes.count; process++)
    compile_rules(turns, type, (int)process, routines);
  compile_rules(turns, type, NO_INDEX, routines);
  for (const Action *action = type->defaults.items; action < type->defaults.items + type->defaults.count;
       action++) {
    Recipe recipe = {.results = {action->value[0], action->value[1], action->value[2]}};
    LIST_PUSH(routines->defaults,
              scalar_routine_compile(machine, routine_compile(&machine->library, &recipe), NULL, false));
  }
}

void turns_init(Turns *turns, Core *core) {
  World *world = core->world;
  const Model *model = world->model;
  *turns = (Turns){.core = core,
                   .world = world,
                   .settings = order_settings(model),
                   .routines = NEW(TypeRoutines, model->types.count),
                   .lookups = NEW(Lookup, model->searches.count),
                   .sensing_reach = world->sensing_reach,
                   .speculation = world->comm->size > 1 ? NEW(Speculation, 1) : NULL,
                   .frame.count = 1,
                   .proxy = {turns, leave_load, note_deeds}};
  prefetch_choose_columns(turns);
  Feature **watcher = turns->watchers;
  FOR_FEATURES (feature, model->features, note_arrival) *watcher++ = feature;
  for (size_t type = 0; type < model->types.count; type++)
    compile_type(turns, &model->types.items[type], &turns->routines[type]);
}

static void free_routines(ScalarRoutines *routines) {
  for (size_t i = 0; i < routines->count; i++) scalar_routine_free(&routines->items[i]);
  free(routines->items);
}

void turns_free(Turns *turns) {
  const Model *model = turns->world->model;
  for (size_t type = 0; type < model->types.count; type++) {
    free_routines(&turns->routines[type].rules);
    free_routines(&turns->routines[type].defaults);
    scalar_routine_free(&turns->routines[type].choice);
    for (size_t i = 0; i < turns->routines[type].copies.count; i++)
      free(turns->routines[type].copies.items[i]);
    free((void *)turns->routines[type].copies.items);
  }
  for (size_t i = 0; i < model->searches.count; i++) {
    free(turns->lookups[i].found.items);
    cell_list_free(&turns->lookups[i].cells);
  }
  if (turns->speculation) speculation_free(turns->speculation);
  free(turns->speculation);
  turn_queue_free(&turns->queue);
  free((void *)turns->own_columns.items);
  free((void *)turns->patch_columns.items);
  free(turns->routines);
  free(turns->lookups);
  free(turns->listed.items);
  free(turns->deeds.items);
  free(turns->rekeyed.items);
}

void turns_take(Turns *turns, Row row) {
  const Agents *agents = &turns->world->agents;
  const TypeRoutines *routines = &turns->routines[agents->type[row]];
  const ScalarRoutine *end = routines->rules.items + routines->rules.count;
  unsigned option = 0;
  turns->frame.rows[0] = row;
  turns->moved = (Vec){0};
  turns->version++;
  for (const ScalarRoutine *routine = routines->rules.items; routine < end; routine++) {
    if (turns_is_removed(turns, row)) break;
    if (routine->rule->option == 1 && scalar_routine_run(&routines->choice, turns))
      option = (unsigned)*routines->choice.results[0];
    if (routine->rule->option && routine->rule->option != option) continue;
    turns->deeds.count = 0;
    if (scalar_routine_run(routine, turns)) deeds_carry_out(turns);
    if (turns->error.status != STATUS_OK) turns_interrupt(turns, INTERRUPT_FAILURE);
    if (turns->interrupt >= INTERRUPT_WIDEN) return;
  }
  if (types_hold(turns->settings->movers, agents->type[row])) deeds_set_velocity(turns);
}
