// What a simulation is made of, for the files that implement it.
#pragma once

#include "abstraction/observer.h"
#include "abstraction/sharing.h"
#include "driving/driving.h"
#include "engine/simulation.h"
#include "engine/site_life.h"
#include "engine/surroundings.h"
#include "population/nursery.h"
#include "rules/rules.h"
#include "rules/totals.h"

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

static inline void end_lap(Simulation *simulation, Phase phase) {
  double now = comm_clock();
  simulation->seconds[phase] += now - simulation->lap_began;
  simulation->lap_began = now;
}
