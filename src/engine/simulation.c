// Making a simulation, from a model, a checkpoint or another, and freeing it.
#include "engine/handover.h"
#include "engine/parts.h"
#include "flow/currents.h"
#include "io/checkpoint.h"
#include "matter/substances.h"
#include "model/edits.h"
#include "population/start.h"

#include <string.h>

static Simulation *assemble(const Model *model, bool adaptive, Comm *comm) {
  Simulation *simulation = NEW(Simulation, 1);
  Machine *machine = &simulation->machine;
  world_init(&simulation->world, model, adaptive, comm);
  LIST_PUSH(simulation->tables, &simulation->world.agents.table);
  LIST_PUSH(simulation->tables, &simulation->world.ids.table);
  if (model->adhesion.on)
    observer_init(simulation->observer = NEW(Observer, 1), &simulation->world, &simulation->tables);
  simulation->world.substances = substances_create(&simulation->world, &simulation->tables);
  simulation->world.currents = currents_create(model);
  machine_init(machine, &simulation->world, &simulation->loads);
  surroundings_init(&simulation->surroundings, machine, &simulation->tables);
  if (model->sharing.on)
    sharing_init(simulation->sharing = NEW(Sharing, 1), machine, &simulation->surroundings.stimuli,
                 &simulation->tables);
  if (model_has_sites(model)) site_life_init(simulation->site_life = NEW(SiteLife, 1), machine);
  if (model_has_roads(model)) driving_init(simulation->driving = NEW(Driving, 1), &simulation->world);
  simulation->rules = rules_create(machine);
  simulation->nursery.machine = machine;
  simulation->measures = totals_compile(machine, model->measures.items, model->measures.count);
  simulation->stop = totals_compile(machine, &model->stop, model->stop.value != NULL);
  return simulation;
}

static bool start_fields(Simulation *simulation, Error *error) {
  World *world = &simulation->world;
  if (world->is_recalled) return true;
  if (world->currents && !currents_check(world->currents, world->comm, error)) return false;
  if (!world->substances) return true;
  machine_prepare(&simulation->machine);
  return substances_start(world->substances, simulation->machine.values, error);
}

// The rows may be on any ranks.
static Simulation *get_ready(Simulation *simulation, Error *error) {
  World *world = &simulation->world;
  if (simulation->sharing) sharing_prepare(simulation->sharing);
  if (comm_agree(world->comm, error) && !world->sites) world_share_out(world);
  if (error->status != STATUS_OK || !start_fields(simulation, error) || !world_settle(world, error) ||
      (world->sites &&
       !(site_life_rebalance(world, error) && site_life_spread(simulation->site_life, error)))) {
    simulation_free(simulation);
    return NULL;
  }
  if (simulation->observer) observer_start(simulation->observer);
  if (simulation->sharing) sharing_start(simulation->sharing);
  return simulation;
}

Simulation *simulation_create(const Model *model, Comm *comm, Error *error) {
  Simulation *simulation = assemble(model, model->adhesion.adaptive, comm);
  surroundings_start(&simulation->surroundings);
  if (!simulation->site_life || sites_init(&simulation->site_life->sites, &simulation->world, error))
    start_populate(&simulation->nursery, error);
  // A file may say how many bonds its agents had, but not with whom.
  for (Row row = 0; model->matter.bond_kind_count > 0 && row < simulation->world.agents.table.owned; row++)
    bonds_forget(&simulation->world.agents, model, row);
  return get_ready(simulation, error);
}

// The tables have been filled.
static Simulation *revive(Simulation *simulation, uint32_t step, bool trusts_bodies, Error *error) {
  simulation->world.step = step;
  if (simulation->observer && !trusts_bodies) observer_distrust(simulation->observer);
  if (simulation->site_life && comm_agree(simulation->world.comm, error) &&
      sites_init(&simulation->site_life->sites, &simulation->world, error))
    sites_house(&simulation->world);
  surroundings_start(&simulation->surroundings);
  return get_ready(simulation, error);
}

Simulation *simulation_restore(const Model *model, const char *checkpoint, const CheckpointNotes *notes,
                               Comm *comm, Error *error) {
  Simulation *simulation = assemble(model, notes->adaptive, comm);
  if (simulation->sharing && notes->is_outdated) sharing_expect_pooled(simulation->sharing);
  checkpoint_read_tables(checkpoint, &simulation->tables, comm, error);
  return revive(simulation, notes->step, !notes->is_outdated, error);
}

Simulation *simulation_adopt(const Model *model, const Simulation *old, Error *error) {
  Simulation *simulation = assemble(model, simulation_is_adaptive(old), old->world.comm);
  handover_copy(&simulation->world, &simulation->tables, &old->world, simulation_tables(old));
  simulation->agent_steps = old->agent_steps;
  memcpy(simulation->seconds, old->seconds, sizeof old->seconds);
  memcpy(simulation->process_seconds, old->process_seconds, sizeof old->process_seconds);
  // A member does not feel a wall come or go.
  return revive(simulation, old->world.step, model_has_same_walls(model, old->world.model), error);
}

Simulation *simulation_recall(const Model *model, const Sheet *agents, uint32_t step, Comm *comm,
                              Error *error) {
  Simulation *simulation = assemble(model, false, comm);
  simulation->world.is_recalled = true;
  if (nursery_has_room(&simulation->nursery, agents->rows, (Origin){model->path, 0}, error))
    handover_recall(&simulation->world, agents, error);
  return revive(simulation, step, true, error);
}

const TableList *simulation_tables(const Simulation *simulation) {
  world_catch_up(&simulation->world, ROW_NONE);
  return &simulation->tables;
}

size_t simulation_bytes(const Simulation *simulation) {
  size_t bytes = 0;
  for (size_t i = 0; i < simulation->tables.count; i++) bytes += table_bytes(simulation->tables.items[i]);
  return bytes;
}

bool simulation_is_adaptive(const Simulation *simulation) {
  return simulation->observer && simulation->observer->is_adaptive;
}

void simulation_free(Simulation *simulation) {
  if (simulation->observer) observer_free(simulation->observer);
  if (simulation->sharing) sharing_free(simulation->sharing);
  if (simulation->site_life) site_life_free(simulation->site_life);
  if (simulation->driving) driving_free(simulation->driving);
  free((void *)simulation->tables.items);
  free(simulation->driving);
  free(simulation->site_life);
  free(simulation->sharing);
  free(simulation->observer);
  totals_free(&simulation->measures);
  totals_free(&simulation->stop);
  surroundings_free(&simulation->surroundings);
  nursery_free(&simulation->nursery);
  rules_free(simulation->rules);
  machine_free(&simulation->machine);
  substances_free(simulation->world.substances);
  currents_free(simulation->world.currents);
  loads_free(&simulation->loads);
  world_free(&simulation->world);
  free(simulation);
}
