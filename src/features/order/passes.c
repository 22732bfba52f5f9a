// Runs the passes of a step, with the exchanges that they need.
#include "features/keys/in_turns.h"
#include "features/order/turns.h"
#include "features/patches/vacancies.h"
#include "rules/rules.h"

#include <string.h>

// Radii may grow by this factor before the cells of a search by touch are made anew.
static const double touching_margin = 1.25;

static void prepare_routines(Turns *turns) {
  const World *world = turns->world;
  for (TypeRoutines *routines = turns->routines; routines < turns->routines + world->model->types.count;
       routines++) {
    for (size_t i = 0; i < routines->rules.count; i++)
      scalar_routine_prepare(&routines->rules.items[i], world);
    for (size_t i = 0; i < routines->defaults.count; i++)
      scalar_routine_prepare(&routines->defaults.items[i], world);
    scalar_routine_prepare(&routines->choice, world);
  }
}

// The newborn become owned rows, in the place of the ghosts.
static void adopt_newborn(Turns *turns) {
  World *world = turns->world;
  Table *table = &world->agents.table;
  Row next = table->owned, first = table->owned + world->halo.ghost_count;
  Row *new_row = table_has_children(table) && first < table->count ? NEW(Row, table->count - first) : NULL;
  for (Row row = first; row < table->count; row++) {
    bool is_kept = !turns_is_removed(turns, row) && (!turns->speculation || speculation_owns(turns, row));
    if (is_kept && row != next) table_copy_row(table, next, row);
    if (new_row) new_row[row - first] = is_kept ? next : ROW_NONE;
    next += is_kept;
  }
  table->rearrangements += next - table->owned != table->count - first;
  if (new_row) table_follow_parents(table, first, new_row);
  free(new_row);
  memset(world->fate.items + table->owned, 0, next - table->owned);
  world->disturbed |= turns->is_disturbed;
  world->fate.count = table->owned = next;
  if (world->disturbed) table->count = next;
}

static bool exchange(Turns *turns, bool is_last, Error *error) {
  World *world = turns->world;
  // Nothing has moved since the last exchange, so only a disturbed rank measures its largest radius anew.
  turns->is_disturbed = comm_any(world->comm, turns->is_disturbed);
  adopt_newborn(turns);
  world_retract_ghosts(world);
  if (turns->speculation) world->sensing_reach = speculation_halo_wanted(turns);
  // An exchange may begin the forces of the next step, but those of this one are still to come.
  world->interior_work = (InteriorWork){0};
  // Ids depend on who is named together, and where turns are interrupted depends on the ranks.
  world->keeps_newborn = !is_last;
  bool is_exchanged = world_exchange(world, error);
  world->keeps_newborn = false;
  return is_exchanged;
}

static void note_radii(Turns *turns) {
  const World *world = turns->world;
  if (turns->settings->touches)
    turns->touching_reach = touching_margin * 2 * world->largest_radius + world->box->resolution;
}

// Collective, on an exchanged world.
static bool start(Turns *turns, Error *error) {
  World *world = turns->world;
  Table *table = &world->agents.table;
  note_radii(turns);
  if (turns->speculation && speculation_halo_wanted(turns) > world->ghost_reach) {
    turns->is_disturbed = true;
    if (!exchange(turns, false, error)) return false;
  }
  if (turns->settings->samples)
    FOR_FEATURES (feature, world->model->features, hooks[HOOK_PRE_MEASURE])
      feature->hooks[HOOK_PRE_MEASURE](turns->core);
  LIST_RESIZE(world->fate, table->count);
  memset(world->fate.items + table->owned, 0, table->count - table->owned);
  if (turns->settings->jumps) vacancies_update(world);
  turns->jump = NULL;
  turns->starts++;
  turns->listed.count = turns->zeroed = 0;
  block_begin(&turns->core->machine->block, (const Row[]){0}, 1);
  if (turns->speculation) speculation_start(turns);
  return true;
}

// Collective, at the end of a turn that has left some.
static void commit_requests(Turns *turns) {
  FOR_FEATURES (feature, turns->world->model->features, commit_requests)
    feature->commit_requests(turns->core);
  turns->core->machine->effects.requests.count = 0;
}

static void commit_keys(Turns *turns) {
  for (size_t i = 0; i < turns->rekeyed.count; i++)
    if (!turns_is_removed(turns, turns->rekeyed.items[i]))
      keys_regroup(turns->world, turns->rekeyed.items[i]);
  turns->rekeyed.count = 0;
}

// Returns what has interrupted them, and moves `from` past those that stand.
static Interrupt take_turns_alone(Turns *turns, uint64_t *from) {
  const Turn *queue = turns->queue.turns.items;
  turns->interrupt = INTERRUPT_NONE;
  for (size_t place = 0; place < turns->queue.turns.count && !turns->interrupt; place++) {
    turns_prefetch(turns, place);
    turns_take(turns, queue[place].row);
    if (turns->core->machine->effects.requests.count > 0) commit_requests(turns);
    commit_keys(turns);
    *from = queue[place].key + 1;
  }
  return turns->interrupt;
}

static bool run_pass(Turns *turns, const TurnPass *pass, Error *error) {
  for (uint64_t from = 0;;) {
    turn_queue_fill(&turns->queue, turns->world, pass, from);
    Interrupt interrupt =
        turns->speculation ? speculation_take_turns(turns, &from) : take_turns_alone(turns, &from);
    if (interrupt == INTERRUPT_NONE) return true;
    if (interrupt == INTERRUPT_FAILURE) {
      if (error->status == STATUS_OK) *error = turns->error;
      return comm_agree(turns->world->comm, error);
    }
    if (turns->speculation && interrupt == INTERRUPT_EXCHANGE) commit_requests(turns);
    turns->is_disturbed = true;
    if (!exchange(turns, false, error) || !start(turns, error)) return false;
  }
}

bool passes_run(Turns *turns, Error *error) {
  World *world = turns->world;
  Effects *effects = &turns->core->machine->effects;
  uint8_t *claimed = *turns_claimed(&world->agents);
  if (claimed) memset(claimed, 0, world->agents.table.count);
  turns->is_disturbed = false;
  prepare_routines(turns);
  effects_begin(effects, &turns->error);
  effects->proxy = &turns->proxy;
  bool is_good = start(turns, error);
  for (size_t i = 0; is_good && i < world->model->passes.count; i++)
    is_good = run_pass(turns, &world->model->passes.items[i], error);
  effects->proxy = NULL;
  if (!is_good) return false;
  if (turns->speculation) speculation_review_halo(turns);
  // The other rules of the step read what the turns have made of facts.
  rules_plan(turns->core->rules);
  return exchange(turns, true, error);
}
