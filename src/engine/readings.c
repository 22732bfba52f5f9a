// Queries of a simulation between steps: its measures, stop condition, checksum, timings and invariants.
#include "base/comm_counts.h"
#include "engine/parts.h"
#include "world/clusters.h"
#include <assert.h>

double simulation_seconds(const Simulation *simulation, double phases[PHASES]) {
  double total = 0;
  for (int phase = 0; phase < PHASES; phase++) {
    total += simulation->stopwatch.seconds[phase];
    if (phases) phases[phase] += simulation->stopwatch.seconds[phase];
  }
  return total;
}

const double *simulation_process_seconds(const Simulation *simulation) {
  return simulation->stopwatch.process_seconds;
}

Journal *simulation_births(Simulation *simulation) {
  return &simulation->world.births;
}

Journal *simulation_removals(Simulation *simulation) {
  return &simulation->world.removals;
}

bool simulation_append_records(Simulation *simulation, const char *folder, uint64_t later[MAX_FEATURES],
                               bool syncs, Error *error) {
  FOR_FEATURES (feature, simulation->world.model->features, records)
    if (!feature->records->append(&simulation->world, folder, &later[feature->slot], syncs, error))
      return false;
  return true;
}

json_t *simulation_summarise_features(Simulation *simulation) {
  json_t *summary = json_object();
  FOR_FEATURES (feature, simulation->world.model->features, summarise)
    feature->summarise(&simulation->world, summary);
  return summary;
}

uint32_t simulation_steps_taken(const Simulation *simulation) {
  return simulation->world.step;
}

// Returns the values of the nodes, by serial.
static const double *take_totals(Simulation *simulation, Totals *totals, Error *error) {
  const Model *model = simulation->world.model;
  // The next step would have found the contacts, so the time is its own; but there may be none.
  simulation->stopwatch.lap_began = comm_clock();
  model->space->find_contacts(&simulation->world);
  if (simulation->agent_steps > 0) stopwatch_lap(&simulation->stopwatch, PHASE_CONTACTS);
  world_update_members(&simulation->world, ROW_NONE);
  simulation->machine.effects.error = simulation->core.error = error;
  FOR_FEATURES (feature, model->features, hooks[HOOK_PRE_MEASURE])
    feature->hooks[HOOK_PRE_MEASURE](&simulation->core);
  double **answers = NEW(double *, model->cluster_questions.count);
  for (size_t i = 0; i < model->cluster_questions.count; i++)
    if (totals->asks[i]) answers[i] = clusters_answer(&simulation->world, model->cluster_questions.items[i]);
  simulation->machine.cluster_answers = (const double *const *)answers;
  totals_take(totals, &simulation->machine, error);
  machine_check_uniforms(&simulation->machine, totals->needed, error);
  if (totals->may_fail) {
    neighbours_check(&simulation->machine.neighbours, error);
    comm_agree(simulation->world.comm, error);
  }
  for (size_t i = 0; i < model->cluster_questions.count; i++) free(answers[i]);
  free((void *)answers);
  return simulation->machine.values;
}

void simulation_plan_measures(Simulation *simulation) {
  const Model *model = simulation->world.model;
  NodeList wanted = {0};
  if (model->stop.value) LIST_PUSH(wanted, model->stop.value);
  for (size_t i = 0; i < model->measures.count; i++)
    if (model->measures.items[i].is_read) LIST_PUSH(wanted, model->measures.items[i].value);
  simulation->watched = totals_compile(&simulation->machine, (TotalsWanted){.values = wanted});
  for (size_t i = 0; i < model->measures.count; i++) LIST_PUSH(wanted, model->measures.items[i].value);
  simulation->recorded =
      totals_compile(&simulation->machine, (TotalsWanted){.values = wanted, .has_tables = true});
  free((void *)wanted.items);
}

static const double *take_once(Simulation *simulation, Totals *totals, Error *error) {
  if (simulation->taken != totals && simulation->taken != &simulation->recorded) {
    take_totals(simulation, totals, error);
    simulation->taken = totals;
  }
  return simulation->machine.values;
}

void simulation_keep_measures(Simulation *simulation, Error *error) {
  World *world = &simulation->world;
  const Model *model = world->model;
  bool are_read = false;
  for (size_t i = 0; i < model->measures.count; i++) are_read |= model->measures.items[i].is_read;
  if (are_read && !simulation->taken) {
    take_totals(simulation, &simulation->watched, error);
    stopwatch_lap(&simulation->stopwatch, PHASE_MEASURES);
  }
  const double *values = simulation->machine.values;
  for (const Measure *measure = model->measures.items;
       are_read && measure < model->measures.items + model->measures.count; measure++)
    if (measure->is_read) scene_keep(&world->scene, measure->fact, values[measure->value->serial]);
  simulation->taken = NULL;
}

bool simulation_should_stop(Simulation *simulation, Error *error) {
  const Node *condition = simulation->world.model->stop.value;
  return condition && take_once(simulation, &simulation->watched, error)[condition->serial] != 0;
}

void simulation_measure(Simulation *simulation, double *values, Error *error) {
  const Model *model = simulation->world.model;
  const double *by_serial = take_once(simulation, &simulation->recorded, error);
  for (size_t i = 0; i < model->measures.count; i++)
    values[i] = by_serial[model->measures.items[i].value->serial];
}

const Grouping *simulation_groupings(const Simulation *simulation) {
  return simulation->recorded.groupings.items;
}

RowList simulation_answer(Simulation *simulation, Error *error) {
  RowList rows = {0};
  const Node *count = simulation->world.model->question.value;
  Totals question =
      totals_compile(&simulation->machine, (TotalsWanted){.values = {&count, 1, 1}, .counted = &rows});
  take_totals(simulation, &question, error);
  totals_free(&question);
  return rows;
}

Headcount simulation_headcount(const Simulation *simulation) {
  const World *world = &simulation->world;
  uint64_t counts[2] = {0};
  FOR_FEATURES (feature, world->model->features, observer)
    feature->observer->count(world, &counts[0], &counts[1]);
  if (model_abstracts(world->model)) comm_sum(world->comm, counts, LENGTH(counts));
  return (Headcount){world->population, counts[0], counts[1]};
}

static uint64_t count_spanning(World *world) {
  uint64_t count = 0;
  FOR_FEATURES (feature, world->model->features, observer) count += feature->observer->count_spanning(world);
  return count;
}

Effort simulation_effort(Simulation *simulation) {
  World *world = &simulation->world;
  Effort effort = {.agent_steps = simulation->agent_steps, .rebalances = world->rebalances};
  effort.step_seconds = comm_largest(world->comm, simulation_seconds(simulation, NULL));
  effort.spanning_meta_agents = count_spanning(world);
  effort.rules_tried = comm_total(world->comm, rules_tried(simulation->core.rules));
  effort.imbalance = world->model->space->imbalance(world);
  return effort;
}

void simulation_evidence(const Simulation *simulation, Evidence evidence[MAX_OBSERVERS]) {
  size_t count = 0;
  FOR_FEATURES (feature, simulation->world.model->features, observer) {
    assert(count < MAX_OBSERVERS);
    evidence[count++] = feature->observer->evidence(&simulation->world);
  }
  while (count < MAX_OBSERVERS) evidence[count++] = (Evidence){0};
}

uint64_t simulation_checksum(const Simulation *simulation) {
  uint64_t sum = 0;
  world_update_members(&simulation->world, ROW_NONE);
  for (size_t i = 0; i < simulation->tables.count; i++) sum += table_checksum(simulation->tables.items[i]);
  return comm_total(simulation->world.comm, sum);
}

const Agents *simulation_agents(const Simulation *simulation) {
  world_update_members(&simulation->world, ROW_NONE);
  return &simulation->world.agents;
}

Snapshot simulation_snapshot(const Simulation *simulation, const Extract *extract) {
  const World *world = &simulation->world;
  world_update_members(world, ROW_NONE);
  return (Snapshot){.model = world->model, .step = world->step, .extract = extract, .world = world};
}

MetaAgents simulation_meta_agents(Simulation *simulation) {
  MetaAgents all = {0};
  FOR_FEATURES (feature, simulation->world.model->features, observer) {
    MetaAgents own = feature->observer->list(&simulation->world);
    for (size_t i = 0; i < own.count; i++) LIST_PUSH(all, own.items[i]);
    free(own.items);
  }
  return all;
}

double simulation_fact(const Simulation *simulation, int fact) {
  return simulation->world.scene.facts[fact];
}

// Its messages are no part of what the run costs.
bool simulation_validate(const Simulation *simulation, Error *error) {
  const World *world = &simulation->world;
  CommCounts counts = comm_counts_so_far();
  world_validate(world, error);
  FOR_FEATURES (feature, world->model->features, validate) feature->validate(world, error);
  bool good = comm_agree(world->comm, error);
  comm_counts_restore(&counts);
  return good;
}
