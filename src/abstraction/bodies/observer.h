// The adhesion observer, on either schedule. The fixed one is that of Sarraf Shirazi et al.: Log, Learn and
// Validate. Each rank observes its own agents, and nothing that it decides depends on which those are. Calls
// are collective unless they say otherwise.
#pragma once

#include "abstraction/bodies/adaptive.h"
#include "abstraction/bodies/adhesion.h"
#include "rules/rules.h"

// Must not be moved.
typedef struct {
  World *world;
  Bodies bodies;
  Hierarchy hierarchy;
  bool is_adaptive;
  Adaptive adaptive; // one of these two is used
  Adhesion adhesion;
} Observer;

// These three are not collective. The world has no agents yet. Adds the observer's state to `tables`.
void observer_init(Observer *observer, World *world, TableList *tables);
void observer_free(Observer *observer);
// Before the world is first exchanged: frees all members, if the evidence for their bodies was not gathered
// by this schedule under this model.
void observer_distrust(Observer *observer);

// Once the world is first exchanged: sends what was read from a checkpoint to where it belongs.
void observer_start(Observer *observer);
// Not collective. Before the loads are begun: asks for the pushes that the bodies need.
void observer_begin_step(Observer *observer, Drive drive);
// Not collective. After the rules have run, and before the members in `changing` are changed.
void observer_prepare_departures(Observer *observer, const Forces *forces, RowList *changing);
// After the free agents have moved: moves the bodies, and takes out members that are leaving or dead.
void observer_move(Observer *observer, Forces *forces, Error *error);
// Ends a step, once the world is exchanged: makes, tests and splits bodies. Fails on every rank or on none.
bool observer_observe(Observer *observer, Error *error);

MetaAgents observer_meta_agents(Observer *observer);
// How many bodies have members on several ranks.
uint64_t observer_spanning(Observer *observer);
// Not collective. The fixed schedule keeps none.
Evidence observer_evidence(const Observer *observer);
