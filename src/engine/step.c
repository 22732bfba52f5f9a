// The order of a step, which is the meaning of a model. Features act only at the hooks that it names.
#include "engine/parts.h"
#include "population/births.h"
#include "rules/world_events.h"

#include <assert.h>

// Exchanges are booked to the neighbours, whoever asks for them, but for the contacts that they find.
static void lap(Core *core, Phase phase) {
  core->stopwatch->seconds[PHASE_NEIGHBOURS] += core->world->exchange_seconds - core->world->interior_seconds;
  core->stopwatch->seconds[PHASE_CONTACTS] += core->world->interior_seconds;
  core->stopwatch->lap_began += core->world->exchange_seconds;
  core->world->exchange_seconds = core->world->interior_seconds = 0;
  stopwatch_lap(core->stopwatch, phase);
}

static void run_hook(Core *core, Hook hook) {
  FOR_FEATURES (feature, core->world->model->features, hooks[hook]) {
    if (core->has_failed) return;
    feature->hooks[hook](core);
    lap(core, hook == HOOK_OBSERVE ? PHASE_OBSERVER : feature->phase);
  }
}

static void begin_step(Core *core) {
  world_events_apply(core->machine, core->error);
  rules_plan(core->rules);
  machine_check_uniforms(core->machine, NULL, core->error);
  lap(core, PHASE_RULES);
}

static void apply_rules(Core *core) {
  rules_begin(core->rules, core->error);
  lap(core, PHASE_RULES);
  for (core->process = 0; (size_t)core->process < core->world->model->processes.count; core->process++) {
    run_hook(core, HOOK_PRE_PROCESS);
    rules_run(core->rules, (size_t)core->process);
    stopwatch_lap_of(core->stopwatch, PHASE_RULES, core->process);
    run_hook(core, HOOK_POST_PROCESS);
    rules_publish(core->rules, (size_t)core->process);
    stopwatch_lap_of(core->stopwatch, PHASE_RULES, core->process);
  }
  rules_finish(core->rules);
  lap(core, PHASE_RULES);
  run_hook(core, HOOK_PRE_COMMIT);
  rules_commit(core->rules);
  lap(core, PHASE_RULES);
}

static void run_operation(Core *core, void (*operation)(Core *core), Phase phase) {
  if (operation) operation(core);
  lap(core, phase);
}

static void commit_facts(Core *core) {
  World *world = core->world;
  scene_commit(&world->scene, &core->machine->effects.requests, world->agents.table.id, world->step,
               world->comm, core->error);
  lap(core, PHASE_RULES);
}

static bool rebalance(Core *core) {
  bool has_moved = world_rebalance(core->world);
  lap(core, PHASE_NEIGHBOURS);
  return has_moved;
}

static void add_births(Core *core) {
  births_deliver(core->initialiser, core->error);
  lap(core, PHASE_BIRTHS);
}

static bool add_from_sources(Core *core) {
  bool any = births_from_sources(core->initialiser, core->error);
  lap(core, PHASE_BIRTHS);
  return any;
}

// A rank that has failed goes on to here, where all agree on the failure.
static void exchange(Core *core) {
  neighbours_check(&core->machine->neighbours, core->error);
  core->has_failed = !world_exchange(core->world, core->error);
  lap(core, PHASE_NEIGHBOURS);
}

bool simulation_step(Simulation *simulation, Error *error) {
  assert(!simulation->world.is_from_snapshot);
  Core *core = &simulation->core;
  World *world = core->world;
  const Space *space = world->model->space;
  // Sources and a new cut need to know which sites are vacant, and so wait for the last exchange.
  bool is_discrete = model_is_discrete(world->model);
  simulation_keep_measures(simulation, error);
  core->machine->effects.error = core->error = error;
  core->stopwatch->lap_began = comm_clock();
  world->exchange_seconds = world->interior_seconds = 0;
  world->step++;
  simulation->agent_steps += world->population;

  begin_step(core);
  run_hook(core, HOOK_BEGIN_STEP);
  for (uint32_t turn = 0; !core->has_failed && space->begin_turn(world, turn); turn++) {
    lap(core, PHASE_NEIGHBOURS);
    run_hook(core, HOOK_PRE_FORCE);
    run_operation(core, space->find_forces, PHASE_CONTACTS);
    run_hook(core, HOOK_POST_FORCE);
    apply_rules(core);
    run_hook(core, HOOK_POST_RULES);
    run_operation(core, space->move, PHASE_MOTION);
    run_hook(core, HOOK_POST_MOVE);
    commit_facts(core);
    run_hook(core, HOOK_RESPOND);
    world_retract_ghosts(world);
    if (!is_discrete) rebalance(core);
    add_births(core);
    if (!is_discrete) add_from_sources(core);
    run_hook(core, HOOK_PRE_EXCHANGE);
    exchange(core);
    run_hook(core, HOOK_OBSERVE);
  }
  if (is_discrete && !core->has_failed && add_from_sources(core)) exchange(core);
  if (is_discrete && !core->has_failed && rebalance(core)) exchange(core);
  run_hook(core, HOOK_END_STEP);
  return !core->has_failed && (!simulation->validates || simulation_validate(simulation, error));
}
