// Groups by key: the agents that share the values of some variables, or all agents, as a set for queries and
// actions. And transfers between agents, which conserve what they move.
#include "features/keys/explanation.h"
#include "features/keys/in_turns.h"
#include "features/keys/load.h"
#include "features/keys/state.h"

// Group 0 is taken for a slip if it has this many members, and is this many times as large as each of this
// many others or more.
enum { ZERO_LEAST_SIZE = 20, ZERO_RATIO = 4, ZERO_LEAST_OTHERS = 3 };

static bool is_used(const Model *model) {
  return key_settings(model)->groupings.count > 0 || key_settings(model)->transfers;
}

static void free_settings(Model *model) {
  KeySettings *settings = key_settings(model);
  free(settings->groupings.items);
  free(settings->queries.items);
  map_free(&settings->query_of);
}

// Those who were given no group are likely to have been left with 0.
static void check_group_zero(KeyIndex *index, World *world, Error *error) {
  const Field *key = &world->model->fields.items[index->grouping->fields[0]];
  if (index->grouping->count != 1 || key->kind != VALUE_NUMBER) return;
  key_index_update(index, world, false);
  uint32_t zero = key_numbering_find(&index->groups, &(uint64_t){0});
  uint64_t counts[2] = {0}; // in group 0, and in the others
  for (size_t row = 0; row < index->group_of.count; row++)
    counts[index->group_of.items[row] != zero] += index->group_of.items[row] != NO_GROUP;
  comm_sum(world->comm, counts, LENGTH(counts));
  if (counts[0] < ZERO_LEAST_SIZE) return;
  KeyCounts sizes = {0};
  key_counts_take(&sizes, index, NULL, world->comm);
  double largest = 0;
  for (uint32_t group = 1; group <= index->groups.count; group++)
    if (group != zero) largest = fmax(largest, key_count(&sizes, group));
  key_counts_free(&sizes);
  largest = comm_largest(world->comm, largest);
  if (largest > 0 && (double)counts[0] >= ZERO_RATIO * largest &&
      (double)counts[1] > (ZERO_LEAST_OTHERS - 1) * largest)
    error_at(
        error, index->grouping->origin,
        "the %.0f agents whose '%s' is 0 would be one group, and no other has over %.0f; give those who are "
        "in no group the value none or -1, or number the groups from 1 if this is meant",
        (double)counts[0], key->name, largest);
}

static void check_groups(Core *core) {
  for (size_t i = 0; i < key_settings(core->world->model)->groupings.count; i++)
    check_group_zero(&key_state(core->world)->indices[i], core->world, core->error);
}

static void start(Core *core) {
  if (core->is_new) check_groups(core);
}

// Rules may hand out the keys in the first step.
static void end_step(Core *core) {
  if (core->world->step != 1) return;
  for (size_t i = 0; i < key_settings(core->world->model)->groupings.count; i++) {
    KeyIndex *index = &key_state(core->world)->indices[i];
    if (index->keys_change) check_group_zero(index, core->world, core->error);
  }
  core->has_failed = core->error->status != STATUS_OK;
}

static void begin_turns(Core *core) {
  KeyState *state = key_state(core->world);
  state->is_in_turns = state->turn_plan.any;
  if (state->is_in_turns) keys_prepare_turns(core->world);
}

static void forward_vacancies(World *world) {
  const Model *model = world->model;
  if (!(key_settings(model)->members & model->patches)) return;
  for (int field = FIRST_VARIABLE; (size_t)field < model->fields.count; field++)
    if (keys_is_vacancy(model, field)) world_forward(world, field);
}

// Only the exchange that ends the turns names the newborn.
static void post_exchange(World *world) {
  KeyState *state = key_state(world);
  forward_vacancies(world);
  state->is_in_turns &= world->keeps_newborn;
  if (state->is_in_turns) keys_prepare_turns(world);
}

static void follow(World *world, Row row, void (*change)(KeyRoster *, const World *, Row)) {
  KeyState *state = key_state(world);
  for (size_t i = 0; state->is_in_turns && i < world->model->searches.count; i++)
    if (state->turn_plan.needs_roster[i]) change(&state->rosters[i], world, row);
}

static void note_departure(World *world, Row row) {
  follow(world, row, key_roster_remove);
}

static void note_arrival(World *world, Row row) {
  follow(world, row, key_roster_add);
}

void keys_note_new_row(World *world, Row row) {
  follow(world, row, key_roster_forget);
}

void keys_regroup(World *world, Row row) {
  follow(world, row, key_roster_regroup);
}

static void commit_transfers(Core *core) {
  if (key_settings(core->world->model)->transfers)
    transfers_commit(&key_state(core->world)->transfers, core->world, core->error);
}

static void ask_for_ghosts(Core *core) {
  core->world->disturbed |= key_state(core->world)->wants_ghosts;
  key_state(core->world)->wants_ghosts = false;
}

static void list_meetings(World *world, Meetings *meetings) {
  const KeySettings *settings = key_settings(world->model);
  Row owned = world->agents.table.owned;
  for (size_t i = 0; i < settings->groupings.count; i++) {
    const KeyGrouping *grouping = &settings->groupings.items[i];
    uint64_t block[BLOCK * MAX_KEYS], salt = random_scramble(i + 1);
    for (Row row = 0; grouping->is_in_rules && grouping->count > 0 && row < owned;) {
      const uint64_t *keys = block;
      for (size_t left = keys_load(world, grouping, row, owned, block); left-- > 0;
           row++, keys += grouping->count)
        if (keys[0] != NO_KEY) LIST_PUSH(*meetings, (Meeting){keys_hash(keys, grouping->count) ^ salt, row});
    }
  }
}

static bool validate(const World *world, Error *error) {
  bool good = true;
  for (size_t i = 0; good && i < key_settings(world->model)->groupings.count; i++)
    good = key_index_validate(&key_state(world)->indices[i], world, error);
  return good;
}

Feature keys_feature = {
    .settings_size = sizeof(KeySettings),
    .words = KEY_WORDS,
    .load[LOAD_OBSERVERS] = keys_finish,
    .free_settings = free_settings,
    .is_used = is_used,
    .state_size = sizeof(KeyState),
    .hooks = {[HOOK_CREATE] = keys_create,
              [HOOK_START] = start,
              [HOOK_BEGIN_STEP] = begin_turns,
              [HOOK_POST_RULES] = commit_transfers,
              [HOOK_PRE_EXCHANGE] = ask_for_ghosts,
              [HOOK_END_STEP] = end_step},
    .phase = PHASE_RULES,
    .add_ghosts = keys_add_ghosts,
    .prepare_queries = keys_prepare,
    .list_meetings = list_meetings,
    .note_departure = note_departure,
    .note_arrival = note_arrival,
    .post_exchange = post_exchange,
    .validate = validate,
    .free_state = keys_free,
    .estimate_memory = keys_estimate_memory,
    .explain[EXPLAIN_PARTS] = keys_explain,
};
