// The sharing observer as a feature: similar agents form groups that share their processes. It builds on
// crowds, senses and minds, since a group may walk as one and must not be near a point of interest.
#include "abstraction/groups/explanation.h"
#include "abstraction/groups/load.h"
#include "abstraction/groups/pooling.h"
#include "abstraction/groups/sharing.h"
#include "features/senses/state.h"
#include "model/footprint.h"

// For an agent in the first update, when every one asks to join another.
enum { GROUPING_BYTES = 130 };

static Sharing *sharing_in(const World *world) {
  return world->states[groups_feature.slot];
}

static void free_settings(Model *model) {
  SharingSettings *sharing = sharing_settings(model);
  for (SharedProcess *process = sharing->processes; process < sharing->processes + MAX_PROCESSES; process++) {
    free(process->agreed.items);
    free(process->gathered.items);
    free(process->scattered.items);
    free((void *)process->orders.items);
  }
  free(sharing->interests.items);
  map_free(&sharing->order_of);
  map_free(&sharing->forgetting);
}

static bool is_used(const Model *model) {
  return sharing_settings(model)->on;
}

static void create(Core *core) {
  World *world = core->world;
  const SharingSettings *settings = sharing_settings(world->model);
  if (!settings->adaptive) world->sensing_reach = fmax(world->sensing_reach, settings->reach);
  sharing_init(sharing_in(world), core->machine, sense_state(world) ? &sense_state(world)->stimuli : NULL,
               core->tables);
  if (core->is_of_old_format) sharing_expect_pooled(sharing_in(world));
}

static void prepare(Core *core) {
  sharing_prepare(sharing_in(core->world));
}

static void start(Core *core) {
  sharing_start(sharing_in(core->world));
}

static void before_process(Core *core) {
  Sharing *sharing = sharing_in(core->world);
  sharing_before(sharing, (size_t)core->process);
  shared_rules_take_over(&sharing->rules, core->machine, core->rules, (size_t)core->process);
}

static void after_process(Core *core) {
  sharing_after(sharing_in(core->world), (size_t)core->process);
}

static void review_members(Core *core) {
  sharing_end_step(sharing_in(core->world));
}

static void observe(Core *core) {
  core->has_failed = !sharing_observe(sharing_in(core->world), core->error);
}

static bool validate(const World *world, Error *error) {
  return groups_validate(groups_of(world), world, error);
}

static void free_state(World *world) {
  sharing_free(sharing_in(world));
}

static void count(const World *world, uint64_t *subsumed, uint64_t *meta_agents) {
  const Groups *groups = groups_of(world);
  for (Row group = 0; group < groups->table.owned; group++) {
    *subsumed += groups->size[group];
    *meta_agents += groups->size[group] > 0;
  }
}

static MetaAgents list(World *world) {
  return sharing_meta_agents(sharing_in(world));
}

static uint64_t count_spanning(World *world) {
  return comm_total(world->comm, sharing_spanning(sharing_in(world)));
}

static Evidence evidence(const World *world) {
  return sharing_evidence(sharing_in(world));
}

static void reveal(const World *world, int field, int part, const Row *rows, size_t count, double *values) {
  pooling_reveal(groups_of(world), &world->agents, field, part, rows, count, values);
}

// Groups are taken to be half full.
static void estimate_memory(const Model *model, Footprint *footprint, Error *error) {
  (void)error;
  const SharingSettings *sharing = sharing_settings(model);
  if (sharing->adaptive && sharing->term_count == 0 && sharing->walking_level == NEVER_SHARED) return;
  Groups groups;
  groups_init(&groups, model);
  // Each also holds a correction to each shared term.
  size_t each = table_record_size(&groups.table, 0) + sharing->term_count * sizeof(double);
  double bytes = (double)each / fmax(2, sharing->largest / 2.0);
  groups_free(&groups);
  // The adaptive schedule's search is not among the model's.
  footprint->bytes_per_agent +=
      GROUPING_BYTES + bytes + (SORTING_BYTES + SEARCHING_BYTES) * sharing->adaptive;
}

static void describe(const Model *model, json_t *scene) {
  json_object_set_new(scene, "shares", json_boolean(sharing_settings(model)->given));
  for (size_t i = 0; i < sharing_settings(model)->interests.count; i++) {
    const Interest *interest = &sharing_settings(model)->interests.items[i];
    if (interest->region != NO_INDEX || interest->stimulus != NO_INDEX) continue;
    json_array_append_new(json_object_get(scene, "interests"),
                          json_pack("{s[fff]sfsi}", "at", interest->point.x, interest->point.y,
                                    interest->point.z, "within", interest->within, "number",
                                    (int)interest->number));
  }
}

static const ObserverOps observer_ops = {
    .key = "sharing",
    .count = count,
    .list = list,
    .count_spanning = count_spanning,
    .evidence = evidence,
    .reveal = reveal,
};

Feature groups_feature = {
    .settings_size = sizeof(SharingSettings),
    .keys[KEYS_OF_EDIT] = KEYS("interest", "remove_interest"),
    .load[LOAD_OBSERVERS] = sharing_load,
    .read_edit = sharing_read_edit,
    .free_settings = free_settings,
    .is_used = is_used,
    .columns_size = sizeof(GroupColumns),
    .state_size = sizeof(Sharing),
    .add_columns = group_columns_add,
    .hooks = {[HOOK_CREATE] = create,
              [HOOK_PREPARE] = prepare,
              [HOOK_START] = start,
              [HOOK_PRE_PROCESS] = before_process,
              [HOOK_POST_PROCESS] = after_process,
              [HOOK_PRE_EXCHANGE] = review_members,
              [HOOK_OBSERVE] = observe},
    .phase = PHASE_OBSERVER,
    .validate = validate,
    .free_state = free_state,
    .observer = &observer_ops,
    .estimate_memory = estimate_memory,
    .explain[EXPLAIN_OBSERVERS] = sharing_explain,
    .explain_process = sharing_explain_process,
    .describe = describe,
};
