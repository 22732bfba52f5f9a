// Sites: a space that is a graph, with at most one agent on each node, and fields that spread along its arcs.
#include "features/sites/feature.h"

#include "features/sites/load.h"
#include "features/sites/state.h"
#include "features/sites/values.h"
#include "io/json_file.h"

static void note_destinations(World *world, const Action *action, const Row *rows,
                              const double *const values[], size_t count, Error *error) {
  (void)action;
  (void)error;
  Row *destinations = sites_of(world)->destination.items;
  // Who has a vacant site to go to cannot be foreseen. One that has none has -1, and so all bits set.
  for (size_t i = 0; i < count; i++) {
    Row wanted = (Row)(int64_t)values[0][i], is_none = 0U - (wanted == ROW_NONE);
    destinations[rows[i]] = wanted & (destinations[rows[i]] | ~is_none);
  }
}

const NodeType SITE_VALUE = {.compute = site_values_load};
const ActionType TRANSPORT_ACTION = {.record = note_destinations};

static bool is_used(const Model *model) {
  return model->space == &SITE_SPACE;
}

// A turn changes a ghost where it is, so the ghost needs the values that it may build on.
static void add_columns_for_turns(Agents *agents) {
  const Model *model = agents->model;
  const SiteSettings *settings = site_settings(model);
  bool spawns = false;
  for (size_t i = 0; i < model->passes.count; i++) spawns |= settings->plans[i].spawns;
  if (spawns)
    TABLE_ADD(&agents->table, "born_in", COLUMN_U32, COLUMN_DERIVED | COLUMN_SHARED,
              site_columns(agents)->born_in);
  if (settings->is_set_in_turns[FIELD_MASS])
    table_add_flags(&agents->table, (void *)&agents->motion, COLUMN_FRESH);
  for (size_t field = FIRST_VARIABLE; field < model->fields.count; field++)
    if (settings->is_set_in_turns[field])
      table_add_flags(&agents->table, (void *)&agents->variable[field], COLUMN_FRESH);
}

static void add_columns(Agents *agents) {
  TABLE_ADD(&agents->table, "site", COLUMN_U64, COLUMN_SHARED, site_columns(agents)->site);
  TABLE_ADD(&agents->table, "site_row", COLUMN_U32, COLUMN_DERIVED, site_columns(agents)->site_row);
  add_columns_for_turns(agents);
}

static void create(Core *core) {
  site_fields_init(&site_state(core->world)->fields, core->machine);
}

// The graph follows from the model, so no checkpoint holds it.
static void make_graph(Core *core) {
  sites_init(sites_of(core->world), core->world, core->error);
}

static void take_turns(Core *core) {
  World *world = core->world;
  SiteState *state = site_state(world);
  state->sites.salt = random_word(random_key(world->model->seed, world->step, PURPOSE_TIE), 0, 0);
  core->has_failed = !site_turns_take(&state->turns, core);
  // The step books the exchanges itself, and what is left of a hook to the fields.
  double spent = comm_clock() - core->stopwatch->lap_began - world->exchange_seconds;
  core->stopwatch->seconds[PHASE_RULES] += spent;
  core->stopwatch->lap_began += spent;
}

static void note_first_newborn(Core *core) {
  site_state(core->world)->first_newborn = core->world->agents.table.owned;
}

// After births, since the newborn compete for sites too. An agent's velocity is that of its latest turn.
static void move(Core *core) {
  World *world = core->world;
  SiteState *state = site_state(world);
  for (size_t i = 0; i < world->active.stretches.count; i++)
    for (Row row = world->active.stretches.items[i].first, end = world->active.stretches.items[i].end;
         row < end; row++)
      motion_set(&world->agents.motion[row], vec(0, 0, 0));
  if (site_settings(world->model)->in_turns == model_all_types(world->model)) return;
  if (site_settings(world->model)->agents_move || world->model->action_kinds & 1U << ACTION_SPAWN)
    transport_carry_out(&state->transport, world, state->first_newborn);
  stopwatch_lap(core->stopwatch, PHASE_MOTION);
}

static void spread_fields(Core *core) {
  site_fields_update(&site_state(core->world)->fields, core->error);
  if (site_settings(core->world->model)->field_count > 0)
    core->has_failed = !comm_agree(core->world->comm, core->error);
}

static void free_state(World *world) {
  SiteState *state = site_state(world);
  sites_free(&state->sites);
  site_fields_free(&state->fields);
  transport_free(&state->transport);
  site_turns_free(&state->turns);
}

static void summarise(World *world, json_t *summary) {
  const SiteState *state = site_state(world);
  json_put_count(summary, "sites", state->sites.graph.site_count);
  json_put_count(summary, "arcs", state->sites.graph.arc_count);
  json_put_count(summary, "fields_computed", comm_total(world->comm, state->fields.computed));
}

Feature sites_feature = {
    .settings_size = sizeof(SiteSettings),
    .keys = {[KEYS_OF_MODEL] = KEYS("sites", "fields"),
             [KEYS_OF_TYPE] = KEYS("perceives"),
             [KEYS_OF_OUTPUT] = KEYS("sites", "arcs")},
    .words = SITE_WORDS,
    .load = {[LOAD_DIMENSIONS] = sites_declare,
             [LOAD_SPACE] = sites_load,
             [LOAD_PERCEPTS] = site_fields_load,
             [LOAD_CHECKS] = sites_check},
    .begin_type = sites_check_type,
    .read_edit = sites_check_edit,
    .is_used = is_used,
    .columns_size = sizeof(SiteColumns),
    .state_size = sizeof(SiteState),
    .add_columns = add_columns,
    .hooks = {[HOOK_CREATE] = create,
              [HOOK_SET_UP] = make_graph,
              [HOOK_START] = spread_fields,
              [HOOK_BEGIN_STEP] = take_turns,
              [HOOK_RESPOND] = note_first_newborn,
              [HOOK_PRE_EXCHANGE] = move,
              [HOOK_END_STEP] = spread_fields},
    .phase = PHASE_FIELDS,
    .free_state = free_state,
    .add_tables = sites_add_tables,
    .summarise = summarise,
    .estimate_memory = sites_estimate_memory,
    .explain[EXPLAIN_SPACE] = sites_explain,
    .explain_type = sites_explain_type,
};
