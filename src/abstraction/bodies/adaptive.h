// The adaptive schedule: bodies form on evidence of rigidity, yield under load, split when they come apart,
// and are tested by releasing their members. All calls but the first two are collective.
#pragma once

#include "abstraction/bodies/cost.h"
#include "abstraction/bodies/departures.h"
#include "abstraction/bodies/hierarchy.h"

// Must not be moved.
typedef struct {
  Bodies *bodies;
  Hierarchy *hierarchy;
  AdaptiveCost cost;
  Departures departing;
  WorkCounts census;   // of the last step with bodies
  float force_quantum; // of this step
  bool has_released;   // in this step; or it is not known
} Adaptive;

void adaptive_init(Adaptive *adaptive, Bodies *bodies, Hierarchy *hierarchy);
void adaptive_free(Adaptive *adaptive);

// Once the world and the bodies are first exchanged.
void adaptive_start(Adaptive *adaptive);
// Before the loads are begun. Not collective.
void adaptive_begin_step(Adaptive *adaptive);
// After the rules have run, and before the members in `changing` are changed. Not collective.
void adaptive_prepare_departures(Adaptive *adaptive, const Forces *forces, RowList *changing);
// After the free agents have moved: moves the bodies, and releases the members that cannot wait.
void adaptive_move(Adaptive *adaptive, Forces *forces, Error *error);
// In an exchanged world. Returns whether bodies have changed, so that it must be exchanged again.
bool adaptive_observe(Adaptive *adaptive, Error *error);
