// The adhesion observer as a feature: agents that move as one sleep in rigid bodies.
#include "abstraction/bodies/feature.h"

#include "abstraction/bodies/observer.h"
#include "abstraction/bodies/validate.h"
#include "loader/edits.h"
#include "model/footprint.h"

// Bytes for an agent; for a member, while its body is made; and for a contact, on the fixed schedule.
enum { OBSERVING_BYTES = 20, FITTING_BYTES = 130, EDGE_BYTES = 32 };

static Observer *observer_in(const World *world) {
  return world->states[bodies_feature.slot];
}

static bool is_used(const Model *model) {
  return adhesion_settings(model)->on;
}

static void add_columns(Agents *agents) {
  Table *table = &agents->table;
  BodyColumns *columns = body_columns(agents);
  agents_add_parent(agents, 0);
  agents_add_sleep_columns(agents);
  if (agents->is_adaptive) {
    TABLE_ADD(table, "earlier", COLUMN_U32, 0, columns->earlier);
    TABLE_ADD(table, "released_at", COLUMN_U32, COLUMN_SHARED, columns->released_at);
    TABLE_ADD(table, "rest_load", COLUMN_F32, 0, columns->rest_load);
    TABLE_ADD(table, "yield_state", COLUMN_U8, 0, columns->yield_state);
  } else {
    TABLE_ADD(table, "trial_ends", COLUMN_U32, 0, columns->trial_ends);
    TABLE_ADD(table, "failed", COLUMN_U8, 0, columns->failed);
  }
}

static void create(Core *core) {
  observer_init(observer_in(core->world), core->world, core->tables);
}

// A member does not feel a wall come or go.
static void set_up(Core *core) {
  if (core->is_of_old_format ||
      (core->earlier && !model_has_same_walls(core->world->model, core->earlier->model)))
    observer_distrust(observer_in(core->world));
}

static void start(Core *core) {
  observer_start(observer_in(core->world));
}

static void begin_step(Core *core) {
  if (core->world->has_bodies) observer_begin_step(observer_in(core->world), rules_drive(core->rules));
}

static void prepare_departures(Core *core) {
  if (core->world->has_bodies)
    observer_prepare_departures(observer_in(core->world), core->forces, &core->machine->effects.changing);
}

static void move(Core *core) {
  observer_move(observer_in(core->world), core->forces, core->error);
}

static void observe(Core *core) {
  core->has_failed = !observer_observe(observer_in(core->world), core->error);
}

static bool validate(const World *world, Error *error) {
  const Observer *observer = observer_in(world);
  bool good = bodies_validate(&observer->bodies, error);
  return hierarchy_validate(&observer->hierarchy, &observer->bodies, error) && good;
}

static void free_state(World *world) {
  observer_free(observer_in(world));
}

static void count(const World *world, uint64_t *subsumed, uint64_t *meta_agents) {
  *subsumed += world->active.held + observer_in(world)->bodies.out.count;
  *meta_agents += observer_in(world)->hierarchy.table.owned;
}

static MetaAgents list(World *world) {
  return observer_meta_agents(observer_in(world));
}

static uint64_t count_spanning(World *world) {
  return observer_spanning(observer_in(world));
}

static Evidence evidence(const World *world) {
  return observer_evidence(observer_in(world));
}

// On the adaptive schedule a body is always connected, so its ties say as much.
static bool list_composites(World *world, Composites *composites) {
  Bodies *bodies = &observer_in(world)->bodies;
  if (observer_in(world)->is_adaptive) return false;
  bodies_list_members(bodies);
  *composites = (Composites){&bodies->table, &bodies->halo, &bodies->members};
  return true;
}

// Where agents are packed, all may join bodies at once.
static void estimate_memory(const Model *model, Footprint *footprint, Error *error) {
  (void)error;
  footprint->bytes_per_agent += OBSERVING_BYTES;
  footprint->contact_bytes += FITTING_BYTES * footprint->clumped_share +
                              (adhesion_settings(model)->adaptive ? 0 : EDGE_BYTES * footprint->contacts);
}

static const ObserverOps observer_ops = {
    .key = "adhesion",
    .is_default = true,
    .validates = true,
    .keeps_schedule = true,
    .count = count,
    .list = list,
    .count_spanning = count_spanning,
    .evidence = evidence,
    .list_composites = list_composites,
};

Feature bodies_feature = {
    .settings_size = sizeof(AdhesionSettings),
    .load[LOAD_OBSERVERS] = adhesion_load,
    .is_used = is_used,
    .columns_size = sizeof(BodyColumns),
    .state_size = sizeof(Observer),
    .add_columns = add_columns,
    .hooks = {[HOOK_CREATE] = create,
              [HOOK_SET_UP] = set_up,
              [HOOK_START] = start,
              [HOOK_BEGIN_STEP] = begin_step,
              [HOOK_PRE_COMMIT] = prepare_departures,
              [HOOK_POST_MOVE] = move,
              [HOOK_OBSERVE] = observe},
    .phase = PHASE_BODIES,
    .validate = validate,
    .free_state = free_state,
    .observer = &observer_ops,
    .estimate_memory = estimate_memory,
    .explain[EXPLAIN_OBSERVERS] = adhesion_explain,
};
