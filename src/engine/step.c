// The order of a step.
#include "engine/parts.h"
#include "matter/bonding.h"
#include "matter/substances.h"
#include "motion/integrator.h"
#include "motion/navigation.h"
#include "motion/walking.h"
#include "population/births.h"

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
  if (simulation->world.has_bodies) {
    end_lap(simulation, PHASE_RULES);
    observer_foresee(simulation->observer, &simulation->loads, &simulation->machine.effects.changing);
    end_lap(simulation, PHASE_BODIES);
  }
  rules_commit(simulation->rules);
  end_lap(simulation, PHASE_RULES);
}

static bool observe(Simulation *simulation, Error *error) {
  World *world = &simulation->world;
  world->settling_seconds = 0;
  neighbours_check(&simulation->machine.neighbours, error);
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
  if (world->has_bodies) {
    observer_begin_step(observer, drive);
    end_lap(simulation, PHASE_BODIES);
  }
  if (world->substances) {
    world_catch_up(world, ROW_NONE);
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
