#include "engine/simulation.h"

#include "abstraction/clusters.h"
#include "abstraction/observer.h"
#include "abstraction/sharing.h"
#include "driving/driving.h"
#include "engine/handover.h"
#include "engine/site_life.h"
#include "engine/surroundings.h"
#include "flow/currents.h"
#include "io/checkpoint.h"
#include "matter/bonding.h"
#include "matter/substances.h"
#include "motion/integrator.h"
#include "motion/navigation.h"
#include "motion/walking.h"
#include "population/births.h"
#include "population/start.h"
#include "rules/rules.h"
#include "rules/totals.h"
#include "sites/adjacency.h"

#include <string.h>

struct Simulation {
  World world;
  Loads loads;
  Machine machine;
  Rules *rules;
  Nursery nursery;
  Surroundings surroundings;
  Totals measures, stop;
  Observer *observer;  // NULL unless the model has adhesion, and abstraction is on
  Sharing *sharing;    // likewise
  SiteLife *site_life; // NULL in a continuous space
  Driving *driving;    // NULL without roads
  TableList tables;    // all the state, without the child tables
  uint64_t agent_steps;
  double seconds[PHASES], process_seconds[MOST_PROCESSES], lap_began;
};

static Simulation *assemble(const Model *model, bool adaptive, Comm *comm) {
  Simulation *simulation = NEW(Simulation, 1);
  Machine *machine = &simulation->machine;
  world_init(&simulation->world, model, comm);
  if (model->adhesion.on)
    observer_init(simulation->observer = NEW(Observer, 1), &simulation->world, adaptive);
  LIST_PUSH(simulation->tables, &simulation->world.agents.table);
  LIST_PUSH(simulation->tables, &simulation->world.ids.table);
  if (simulation->observer) {
    LIST_PUSH(simulation->tables, &simulation->observer->bodies.table);
    LIST_PUSH(simulation->tables, &simulation->observer->hierarchy.table);
  }
  simulation->world.substances = substances_create(&simulation->world, &simulation->tables);
  simulation->world.currents = currents_create(model);
  machine_init(machine, &simulation->world, &simulation->loads);
  surroundings_init(&simulation->surroundings, machine, &simulation->tables);
  if (model->sharing.on) {
    sharing_init(simulation->sharing = NEW(Sharing, 1), machine, &simulation->surroundings.stimuli);
    LIST_PUSH(simulation->tables, &simulation->sharing->groups.table);
  }
  if (model_has_sites(model)) site_life_init(simulation->site_life = NEW(SiteLife, 1), machine);
  if (model_has_roads(model)) driving_init(simulation->driving = NEW(Driving, 1), &simulation->world);
  simulation->rules = rules_create(machine, adaptive);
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
static Simulation *revive(Simulation *simulation, uint32_t step, Error *error) {
  simulation->world.step = step;
  if (simulation->site_life && comm_agree(simulation->world.comm, error) &&
      sites_init(&simulation->site_life->sites, &simulation->world, error))
    sites_house(&simulation->world);
  surroundings_start(&simulation->surroundings);
  return get_ready(simulation, error);
}

Simulation *simulation_restore(const Model *model, const char *checkpoint, const CheckpointNotes *notes,
                               Comm *comm, Error *error) {
  Simulation *simulation = assemble(model, notes->adaptive, comm);
  checkpoint_read_tables(checkpoint, &simulation->tables, comm, error);
  return revive(simulation, notes->step, error);
}

Simulation *simulation_adopt(const Model *model, const Simulation *old, Error *error) {
  Simulation *simulation = assemble(model, simulation_is_adaptive(old), old->world.comm);
  handover_copy(&simulation->world, &simulation->tables, &old->world, simulation_tables(old));
  simulation->agent_steps = old->agent_steps;
  memcpy(simulation->seconds, old->seconds, sizeof old->seconds);
  memcpy(simulation->process_seconds, old->process_seconds, sizeof old->process_seconds);
  return revive(simulation, old->world.step, error);
}

Simulation *simulation_recall(const Model *model, const Sheet *agents, uint32_t step, Comm *comm,
                              Error *error) {
  Simulation *simulation = assemble(model, false, comm);
  simulation->world.is_recalled = true;
  if (nursery_has_room(&simulation->nursery, agents->rows, (Origin){model->path, 0}, error))
    handover_recall(&simulation->world, agents, error);
  return revive(simulation, step, error);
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
  return simulation->observer && simulation->observer->bodies.habit;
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

static void end_lap(Simulation *simulation, Phase phase) {
  double now = comm_clock();
  simulation->seconds[phase] += now - simulation->lap_began;
  simulation->lap_began = now;
}

// `process` may be NO_INDEX.
static void end_process_lap(Simulation *simulation, Phase phase, int process) {
  double began = simulation->lap_began;
  end_lap(simulation, phase);
  if (process != NO_INDEX) simulation->process_seconds[process] += simulation->lap_began - began;
}

static void apply_rules(Simulation *simulation, Error *error) {
  const Model *model = simulation->world.model;
  Sharing *sharing = simulation->sharing;
  rules_begin(simulation->rules, error);
  for (size_t i = 0; i < model->processes.count; i++) {
    if (sharing) sharing_before(sharing, &model->processes.items[i]);
    end_lap(simulation, sharing ? PHASE_OBSERVER : PHASE_RULES);
    rules_run(simulation->rules, i);
    end_process_lap(simulation, PHASE_RULES, (int)i);
    if (sharing) sharing_after(sharing, &model->processes.items[i]);
    end_lap(simulation, sharing ? PHASE_OBSERVER : PHASE_RULES);
    rules_publish(simulation->rules, i);
    end_process_lap(simulation, PHASE_RULES, (int)i);
  }
  rules_finish(simulation->rules);
  end_lap(simulation, PHASE_RULES);
}

static bool observe(Simulation *simulation, Error *error) {
  World *world = &simulation->world;
  world->settling_seconds = 0;
  if (simulation->sharing) sharing_end_step(simulation->sharing);
  bool good =
      simulation->observer ? observer_observe(simulation->observer, error) : world_settle(world, error);
  good = good && (!simulation->sharing || sharing_observe(simulation->sharing, error));
  simulation->seconds[PHASE_NEIGHBOURS] += world->settling_seconds;
  simulation->lap_began += world->settling_seconds;
  end_lap(simulation, model_abstracts(world->model) ? PHASE_OBSERVER : PHASE_NEIGHBOURS);
  return good;
}

static bool take_turns(Simulation *simulation, Error *error) {
  World *world = &simulation->world;
  apply_rules(simulation, error);
  surroundings_respond(&simulation->surroundings, error);
  end_lap(simulation, PHASE_RULES);
  Row first_newborn = world->agents.table.owned;
  births_deliver(&simulation->nursery, error);
  end_lap(simulation, PHASE_BIRTHS);
  site_life_move(simulation->site_life, first_newborn);
  end_lap(simulation, PHASE_MOTION);
  return observe(simulation, error);
}

static bool step_on_sites(Simulation *simulation, Error *error) {
  World *world = &simulation->world;
  SiteLife *life = simulation->site_life;
  for (site_life_begin_step(life); site_life_next_wave(life);) {
    end_lap(simulation, PHASE_NEIGHBOURS);
    if (!take_turns(simulation, error)) return false;
  }
  bool has_poured = births_pour(&simulation->nursery, error);
  end_lap(simulation, PHASE_BIRTHS);
  if ((has_poured && !world_settle(world, error)) || !site_life_rebalance(world, error)) return false;
  end_lap(simulation, PHASE_NEIGHBOURS);
  bool good = site_life_spread(life, error);
  end_lap(simulation, PHASE_FIELDS);
  return good;
}

static void move_free_agents(Simulation *simulation, Error *error) {
  World *world = &simulation->world;
  world->drift = (Drift){0};
  if (!model_has_only_vehicles(world->model)) integrator_advance(world, &simulation->loads, error);
  if (simulation->driving)
    driving_carry_out(simulation->driving, &simulation->machine.effects.requests, error);
  end_lap(simulation, PHASE_MOTION);
}

// A rank that fails goes on to the end of the step, where all agree on the failure as they settle.
bool simulation_step(Simulation *simulation, Error *error) {
  World *world = &simulation->world;
  Observer *observer = simulation->observer;
  simulation->lap_began = comm_clock();
  world->step++;
  simulation->agent_steps += world->population;
  surroundings_begin_step(&simulation->surroundings, error);
  Drive drive = rules_plan(simulation->rules);
  end_lap(simulation, PHASE_RULES);
  if (world->sites) return step_on_sites(simulation, error);
  if (observer) {
    observer_rouse(observer, drive);
    end_lap(simulation, PHASE_BODIES);
  }
  if (world->substances) {
    substances_refresh(world->substances);
    end_lap(simulation, PHASE_FIELDS);
  }
  loads_begin(&simulation->loads, world, error);
  end_lap(simulation, PHASE_CONTACTS);
  walking_step(world, &simulation->machine.neighbours, &simulation->loads);
  end_process_lap(simulation, PHASE_MOTION, world->model->walking_process);
  if (simulation->driving) {
    driving_decide(simulation->driving, &simulation->machine.neighbours);
    end_lap(simulation, PHASE_MOTION);
  }
  apply_rules(simulation, error);
  bonding_carry_out(world, &simulation->machine.effects.requests);
  if (world->substances) {
    substances_advance(world->substances, simulation->machine.values, error);
    end_lap(simulation, PHASE_FIELDS);
  }
  move_free_agents(simulation, error);
  if (observer) {
    observer_move(observer, &simulation->loads, error);
    end_lap(simulation, PHASE_BODIES);
  }
  surroundings_respond(&simulation->surroundings, error);
  end_lap(simulation, PHASE_RULES);
  world_rebalance(world);
  end_lap(simulation, PHASE_NEIGHBOURS);
  births_deliver(&simulation->nursery, error);
  births_pour(&simulation->nursery, error);
  end_lap(simulation, PHASE_BIRTHS);
  navigation_steer(world, &simulation->surroundings.atlas);
  end_process_lap(simulation, PHASE_MOTION, world->model->walking_process);
  surroundings_inform(&simulation->surroundings);
  end_lap(simulation, PHASE_RULES);
  return observe(simulation, error);
}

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
static const double *take_totals(Simulation *simulation, const Totals *totals) {
  const Model *model = simulation->world.model;
  Bodies *bodies = simulation->observer ? &simulation->observer->bodies : NULL;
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
  for (size_t i = 0; i < model->cluster_questions.count; i++) free(answers[i]);
  free((void *)answers);
  return simulation->machine.values;
}

bool simulation_should_stop(Simulation *simulation) {
  const Node *condition = simulation->world.model->stop.value;
  return condition && take_totals(simulation, &simulation->stop)[condition->serial] != 0;
}

void simulation_measure(Simulation *simulation, double *values) {
  const Model *model = simulation->world.model;
  const double *by_serial = take_totals(simulation, &simulation->measures);
  for (size_t i = 0; i < model->measures.count; i++)
    values[i] = by_serial[model->measures.items[i].value->serial];
}

RowList simulation_answer(Simulation *simulation) {
  RowList rows = {0};
  Totals question = totals_compile(&simulation->machine, &simulation->world.model->question, 1);
  question.counted = &rows;
  take_totals(simulation, &question);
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
