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
  Totals recorded, watched; // all that the model measures; and what `stop` and the next step read of that
  Totals *taken;            // those whose values are of the present state, or NULL
  TableList tables;         // all the state, without the child tables
  Stopwatch stopwatch;
  Core core; // points to the rest, and owns the rules
  uint64_t agent_steps;
  bool validates; // after every step
};

// Compiles `recorded` and `watched`.
void simulation_plan_measures(Simulation *simulation);
// Collective, before a step. Stores the measures that the step reads, and takes them unless that is done.
// A failure may be on some ranks only.
void simulation_keep_measures(Simulation *simulation, Error *error);
