// The adhesion observer of Sarraf Shirazi et al.: Log, Learn and Validate. Each rank observes its own agents,
// and nothing that it decides depends on which those are. All calls but the first two are collective.
#pragma once

#include "abstraction/adhesion.h"
#include "abstraction/bodies.h"
#include "abstraction/hierarchy.h"
#include "io/evidence.h"
#include "motion/loads.h"
#include "rules/rules.h"

// Must not be moved.
typedef struct {
  World *world;
  Adhesion adhesion;
  Bodies bodies;
  Hierarchy hierarchy;
} Observer;

// The world has no agents yet.
void observer_init(Observer *observer, World *world, bool adaptive);
void observer_free(Observer *observer);

// Once the world is first settled: sends what was read from a checkpoint to where it belongs.
void observer_start(Observer *observer);
// Not collective. Before the loads are begun: wakes the members whose pushes the bodies need.
void observer_rouse(Observer *observer, Drive drive);
// After the free agents have moved: moves the bodies, and takes out members that are leaving or dead.
void observer_move(Observer *observer, const Loads *loads, Error *error);
// Ends a step: settles the world, and applies the observer's three rules. Fails on every rank or on none.
bool observer_observe(Observer *observer, Error *error);

MetaAgents observer_meta_agents(Observer *observer);
// How many bodies have members on several ranks.
uint64_t observer_spanning(Observer *observer);
Evidence observer_evidence(const Observer *observer);
