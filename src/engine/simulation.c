// Makes a simulation, from a model, a checkpoint or another simulation, and frees it.
#include "engine/handover.h"
#include "engine/parts.h"
#include "io/checkpoint.h"
#include "population/start.h"

// `source` says where the state is to come from.
static Simulation *assemble(const Model *model, bool adaptive, Core source, Comm *comm, Error *error) {
  Simulation *simulation = NEW(Simulation, 1);
  World *world = &simulation->world;
  Machine *machine = &simulation->machine;
  Core *core = &simulation->core;
  *core = source;
  core->world = world;
  core->forces = &simulation->forces;
  core->machine = simulation->initialiser.machine = machine;
  core->initialiser = &simulation->initialiser;
  core->tables = &simulation->tables;
  core->stopwatch = &simulation->stopwatch;
  core->error = error;
  simulation->validates = getenv("HOLON_VALIDATE") != NULL;
  world_init(world, model, adaptive, comm);
  machine_init(machine, world, &simulation->forces);
  LIST_PUSH(simulation->tables, &world->agents.table);
  LIST_PUSH(simulation->tables, &world->ids.table);
  if (model->facts.count > 0) LIST_PUSH(simulation->tables, &world->scene.table);
  FOR_FEATURES (feature, model->features, hooks[HOOK_CREATE]) feature->hooks[HOOK_CREATE](core);
  core->rules = rules_create(machine);
  simulation_plan_measures(simulation);
  return simulation;
}

// False on every rank if any has failed, here or before.
static bool run_hook(Core *core, Hook hook) {
  FOR_FEATURES (feature, core->world->model->features, hooks[hook]) {
    if (!comm_agree(core->world->comm, core->error)) return false;
    feature->hooks[hook](core);
  }
  return comm_agree(core->world->comm, core->error);
}

static bool start(Core *core) {
  World *world = core->world;
  core->machine->effects.error = core->error;
  scene_start(&world->scene, world->comm);
  if (!run_hook(core, HOOK_SET_UP)) return false;
  if (core->is_new) {
    machine_prepare(core->machine);
    machine_check_uniforms(core->machine, NULL, core->error);
    start_populate(core->initialiser, core->error);
  }
  if (!run_hook(core, HOOK_PREPARE)) return false;
  world->model->space->distribute(world);
  if (!world_exchange(world, core->error)) return false;
  if (model_is_discrete(world->model) && world_rebalance(world) && !world_exchange(world, core->error))
    return false;
  return run_hook(core, HOOK_START);
}

// The tables have been filled, unless the state is new.
static Simulation *get_ready(Simulation *simulation, uint32_t step) {
  simulation->world.step = step;
  if (!start(&simulation->core)) {
    simulation_free(simulation);
    return NULL;
  }
  simulation->core.earlier = NULL;
  return simulation;
}

Simulation *simulation_create(const Model *model, Comm *comm, Error *error) {
  return get_ready(assemble(model, model->sleeping.is_adaptive, (Core){.is_new = true}, comm, error), 0);
}

Simulation *simulation_restore(const Model *model, const char *checkpoint, const CheckpointNotes *notes,
                               Comm *comm, Error *error) {
  Simulation *simulation =
      assemble(model, notes->adaptive, (Core){.is_of_old_format = notes->is_outdated}, comm, error);
  checkpoint_read_tables(checkpoint, &simulation->tables, comm, error);
  return get_ready(simulation, notes->step);
}

Simulation *simulation_adopt(const Model *model, const Simulation *old, Error *error) {
  Simulation *simulation =
      assemble(model, simulation_is_adaptive(old), (Core){.earlier = &old->world}, old->world.comm, error);
  handover_copy(&simulation->world, &simulation->tables, &old->world, simulation_tables(old));
  simulation->agent_steps = old->agent_steps;
  simulation->stopwatch = old->stopwatch;
  return get_ready(simulation, old->world.step);
}

Simulation *simulation_from_snapshot(const Model *model, const OutputTable *agents, uint32_t step, Comm *comm,
                                     Error *error) {
  Simulation *simulation = assemble(model, false, (Core){0}, comm, error);
  simulation->world.is_from_snapshot = true;
  if (initialiser_has_room(&simulation->initialiser, agents->rows, (Origin){model->path, 0}, error))
    handover_from_snapshot(&simulation->world, agents, error);
  return get_ready(simulation, step);
}

const TableList *simulation_tables(const Simulation *simulation) {
  world_update_members(&simulation->world, ROW_NONE);
  return &simulation->tables;
}

size_t simulation_bytes(const Simulation *simulation) {
  size_t bytes = 0;
  for (size_t i = 0; i < simulation->tables.count; i++) bytes += table_bytes(simulation->tables.items[i]);
  return bytes;
}

bool simulation_is_adaptive(const Simulation *simulation) {
  return simulation->world.model->sleeping.on && simulation->world.agents.is_adaptive;
}

void simulation_free(Simulation *simulation) {
  free((void *)simulation->tables.items);
  totals_free(&simulation->recorded);
  totals_free(&simulation->watched);
  initialiser_free(&simulation->initialiser);
  rules_free(simulation->core.rules);
  machine_free(&simulation->machine);
  forces_free(&simulation->forces);
  world_free(&simulation->world);
  free(simulation);
}
