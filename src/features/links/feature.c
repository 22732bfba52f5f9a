// Links: networks of agents, which may be any distance apart.
#include "base/invariant.h"
#include "base/random.h"
#include "features/links/changes.h"
#include "features/links/load.h"
#include "features/links/output.h"
#include "features/links/partners.h"
#include "features/links/start.h"
#include "features/links/words.h"
#include "rules/machine.h"

static bool is_used(const Model *model) {
  return link_settings(model)->kind_count > 0;
}

static void create(Core *core) {
  World *world = core->world;
  const LinkSettings *settings = link_settings(world->model);
  Links *links = links_in(world);
  *links = (Links){.sides = NEW(LinkEnds, settings->side_count), .has_unplaced = true};
  for (size_t i = 0; i < settings->side_count; i++)
    link_ends_init(&links->sides[i], &settings->sides[i], &world->agents.table);
}

static void prepare(Core *core) {
  if (core->is_new) link_start_add(core);
}

static void start(Core *core) {
  if (core->is_new) link_start_set_defaults(core);
}

static void commit_changes(Core *core) {
  link_changes_commit(core->world, &core->machine->effects.requests, core->error);
}

static void commit_requests(Core *core) {
  link_changes_commit_turn(core->world, &core->machine->effects.requests, core->error);
}

// A partner on another rank may read where a member of a body is.
static void prepare_exchange(Core *core) {
  link_changes_commit_births(core->world, &core->machine->effects.requests, core->error);
  if (core->world->comm->size > 1) world_update_members(core->world, ROW_NONE);
}

static uint64_t key_of(const LinkEnds *ends, Row row) {
  uint64_t own = ends->table.id[row], partner = ends->partner[row];
  bool leads = link_side_leads(ends->side, own, partner);
  uint64_t kind = random_scramble((uint64_t)ends->side->kind->first_side + 1);
  return random_scramble(random_scramble(kind + (leads ? own : partner)) + (leads ? partner : own));
}

static void list_meetings(World *world, Meetings *meetings) {
  FOR_LINK_SIDES(ends, world)
  for (Row row = 0; row < ends->table.owned; row++)
    LIST_PUSH(*meetings, (Meeting){key_of(ends, row), ends->table.parent_row[row]});
}

static void note_birth(World *world, Row child, Row parent, bool divides) {
  (void)parent;
  FOR_LINK_SIDES(ends, world)
  if (divides) ((double *)world->agents.variable[ends->side->count_field])[child] = 0;
}

static bool index_validate(const World *world, const LinkEnds *ends, Error *error) {
  const double *counts = world->agents.variable[ends->side->count_field];
  size_t listed = 0;
  for (Row agent = 0; agent < world->agents.table.owned; agent++) {
    LinkSpan span = link_ends_span(ends, agent);
    const Row *rows = ends->rows.items + span.first, *partners = ends->partners.items + span.first;
    if (!INVARIANT(error, counts[agent] == span.count)) return false;
    for (size_t i = 0; i < span.count; i++, listed++)
      if (!INVARIANT(error, ends->table.parent_row[rows[i]] == agent) ||
          !INVARIANT(error, ends->table.id[rows[i]] == world->agents.table.id[agent]) ||
          !INVARIANT(error, partners[i] < world->agents.table.count) ||
          !INVARIANT(error, world->agents.table.id[partners[i]] == ends->partner[rows[i]]) ||
          !INVARIANT(error, i == 0 || ends->partner[rows[i - 1]] < ends->partner[rows[i]]))
        return false;
  }
  return INVARIANT(error, listed == ends->table.owned);
}

// The hashes of a link's two ends cancel, if they agree.
static bool validate(const World *world, Error *error) {
  uint64_t unmatched = 0;
  bool good = true;
  for (size_t side = 0; side < link_settings(world->model)->side_count; side++) {
    const LinkEnds *ends = link_ends_indexed(world, (int)side);
    good = good && index_validate(world, ends, error);
    for (Row row = 0; row < ends->table.owned; row++) {
      uint64_t hash = key_of(ends, row);
      for (size_t i = 0; i < ends->side->kind->variable_count; i++)
        hash = random_scramble(hash + maths_bits(ends->values[i][row]));
      unmatched ^= hash;
    }
  }
  return INVARIANT(error, comm_xor(world->comm, unmatched) == 0) && good;
}

static void free_state(World *world) {
  Links *links = links_in(world);
  if (!links->sides) return;
  FOR_LINK_SIDES(ends, world) link_ends_free(ends);
  free(links->sides);
  row_index_free(&links->agents);
  sparse_free(&links->notices);
}

Feature links_feature = {
    .settings_size = sizeof(LinkSettings),
    .keys = {[KEYS_OF_MODEL] = KEYS("links"), [KEYS_OF_OUTPUT] = KEYS("links")},
    .words = LINK_WORDS,
    .load = {[LOAD_SURROUNDINGS] = links_declare,
             [LOAD_VARIABLES] = links_load,
             [LOAD_CHECKS] = links_check_start},
    .is_used = is_used,
    .state_size = sizeof(Links),
    .hooks = {[HOOK_CREATE] = create,
              [HOOK_PREPARE] = prepare,
              [HOOK_START] = start,
              [HOOK_POST_RULES] = commit_changes,
              [HOOK_PRE_EXCHANGE] = prepare_exchange},
    .phase = PHASE_RULES,
    .add_ghosts = partners_add_ghosts,
    .list_meetings = list_meetings,
    .commit_requests = commit_requests,
    .post_exchange = partners_locate,
    .note_birth = note_birth,
    .validate = validate,
    .free_state = free_state,
    .add_tables = links_add_tables,
    .estimate_memory = links_estimate_memory,
    .explain[EXPLAIN_PARTS] = links_explain,
};
