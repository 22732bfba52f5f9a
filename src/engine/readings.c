// What can be read from a simulation between steps.
#include "abstraction/clusters.h"
#include "engine/parts.h"
#include "matter/substances.h"
#include "sites/adjacency.h"

double simulation_seconds(const Simulation *simulation, double phases[PHASES]) {
  double total = 0;
  for (int phase = 0; phase < PHASES; phase++) {
    total += simulation->seconds[phase];
    if (phases) phases[phase] += simulation->seconds[phase];
  }
  return total;
}

const double *simulation_process_seconds(const Simulation *simulation) {
  return simulation->process_seconds;
}

Journal *simulation_births(Simulation *simulation) {
  return &simulation->world.births;
}

Journal *simulation_removals(Simulation *simulation) {
  return &simulation->world.removals;
}

Passings *simulation_passings(Simulation *simulation) {
  return simulation->driving ? &simulation->driving->passings : NULL;
}

uint32_t simulation_steps_taken(const Simulation *simulation) {
  return simulation->world.step;
}

// Returns the values of the nodes, by serial.
static const double *take_totals(Simulation *simulation, const Totals *totals, Error *error) {
  const Model *model = simulation->world.model;
  Bodies *bodies =
      simulation->observer && !simulation->observer->is_adaptive ? &simulation->observer->bodies : NULL;
  // The next step would have found the contacts, so the time is its own; but there may be none.
  simulation->lap_began = comm_clock();
  if (!simulation->world.sites) world_find_contacts(&simulation->world);
  if (simulation->agent_steps > 0) end_lap(simulation, PHASE_CONTACTS);
  world_catch_up(&simulation->world, ROW_NONE);
  substances_refresh(simulation->world.substances);
  if (simulation->world.sites && model->cluster_questions.count > 0)
    adjacency_list_contacts(&simulation->world);
  double **answers = NEW(double *, model->cluster_questions.count);
  for (size_t i = 0; i < model->cluster_questions.count; i++)
    if (totals->asks[i])
      answers[i] = clusters_answer(&simulation->world, bodies, model->cluster_questions.items[i]);
  simulation->machine.cluster_answers = (const double *const *)answers;
  totals_take(totals, &simulation->machine);
  if (totals->seeks) {
    neighbours_check(&simulation->machine.neighbours, error);
    comm_agree(simulation->world.comm, error);
  }
  for (size_t i = 0; i < model->cluster_questions.count; i++) free(answers[i]);
  free((void *)answers);
  return simulation->machine.values;
}

bool simulation_should_stop(Simulation *simulation, Error *error) {
  const Node *condition = simulation->world.model->stop.value;
  return condition && take_totals(simulation, &simulation->stop, error)[condition->serial] != 0;
}

void simulation_measure(Simulation *simulation, double *values, Error *error) {
  const Model *model = simulation->world.model;
  const double *by_serial = take_totals(simulation, &simulation->measures, error);
  for (size_t i = 0; i < model->measures.count; i++)
    values[i] = by_serial[model->measures.items[i].value->serial];
}

RowList simulation_answer(Simulation *simulation, Error *error) {
  RowList rows = {0};
  Totals question = totals_compile(&simulation->machine, &simulation->world.model->question, 1);
  question.counted = &rows;
  take_totals(simulation, &question, error);
  totals_free(&question);
  return rows;
}

Headcount simulation_headcount(const Simulation *simulation) {
  const Observer *observer = simulation->observer;
  const Groups *groups = simulation->world.groups;
  if (!observer && !groups) return (Headcount){.agents = simulation->world.population};
  uint64_t counts[] = {observer ? simulation->world.rota.held + observer->bodies.out.count : 0,
                       observer ? observer->hierarchy.table.owned : 0};
  for (Row group = 0; groups && group < groups->table.owned; group++) {
    counts[0] += groups->size[group];
    counts[1] += groups->size[group] > 0;
  }
  comm_sum(simulation->world.comm, counts, LENGTH(counts));
  return (Headcount){simulation->world.population, counts[0], counts[1]};
}

static uint64_t count_spanning(Simulation *simulation) {
  return (simulation->sharing ? comm_total(simulation->world.comm, sharing_spanning(simulation->sharing))
                              : 0) +
         (simulation->observer ? observer_spanning(simulation->observer) : 0);
}

Effort simulation_effort(Simulation *simulation) {
  return (Effort){
      simulation->agent_steps,
      comm_largest(simulation->world.comm, simulation_seconds(simulation, NULL)),
      simulation->world.rebalances,
      count_spanning(simulation),
      comm_total(simulation->world.comm, rules_tried(simulation->rules)),
      comm_total(simulation->world.comm, simulation->site_life ? simulation->site_life->fields.computed : 0),
      world_imbalance(&simulation->world)};
}

void simulation_evidence(const Simulation *simulation, Evidence evidence[EVIDENCE_KINDS]) {
  evidence[EVIDENCE_OF_BODIES] =
      simulation->observer ? observer_evidence(simulation->observer) : (Evidence){0};
  evidence[EVIDENCE_OF_GROUPS] = simulation->sharing ? sharing_evidence(simulation->sharing) : (Evidence){0};
}

uint64_t simulation_checksum(const Simulation *simulation) {
  uint64_t sum = 0;
  world_catch_up(&simulation->world, ROW_NONE);
  for (size_t i = 0; i < simulation->tables.count; i++)
    for (const Table *table = simulation->tables.items[i]; table; table = table->child)
      sum += table_checksum(table);
  return comm_total(simulation->world.comm, sum);
}

const Agents *simulation_agents(const Simulation *simulation) {
  world_catch_up(&simulation->world, ROW_NONE);
  return &simulation->world.agents;
}

Snapshot simulation_snapshot(const Simulation *simulation, const Extract *extract) {
  const World *world = &simulation->world;
  return (Snapshot){.model = world->model,
                    .step = world->step,
                    .extract = extract,
                    .agents = simulation_agents(simulation),
                    .groups = world->groups,
                    .sites = world->sites,
                    .substances = world->substances,
                    .scene = &world->scene,
                    .stimuli = &simulation->surroundings.stimuli};
}

const Sites *simulation_sites(const Simulation *simulation) {
  return simulation->world.sites;
}

MetaAgents simulation_meta_agents(Simulation *simulation) {
  MetaAgents all = simulation->observer ? observer_meta_agents(simulation->observer) : (MetaAgents){0},
             groups = simulation->sharing ? sharing_meta_agents(simulation->sharing) : (MetaAgents){0};
  for (size_t i = 0; i < groups.count; i++) LIST_PUSH(all, groups.items[i]);
  free(groups.items);
  return all;
}

double simulation_fact(const Simulation *simulation, int fact) {
  return simulation->world.scene.facts[fact];
}
