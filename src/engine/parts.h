// The private definition of a Simulation, for the files that implement it.
#pragma once

#include "engine/simulation.h"
#include "population/initialiser.h"
#include "rules/rules.h"
#include "rules/totals.h"

struct Simulation {
  World world;
  Forces forces;
  Machine machine;
  Initialiser initialiser;
  Totals measures, stop;
  TableList tables; // all the state, without the child tables
  Stopwatch stopwatch;
  Core core; // points to the rest, and owns the rules
  uint64_t agent_steps;
  bool validates; // after every step
};
