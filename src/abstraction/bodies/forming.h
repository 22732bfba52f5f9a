// Makes bodies of the agents that are linked as rigid: at rest if they have kept still as a whole, and moving
// if they have not.
#pragma once

#include "abstraction/bodies/hierarchy.h"
#include "abstraction/bodies/rigidity.h"

// On all ranks.
typedef struct {
  uint64_t linked;  // agents, with the members of their bodies
  uint64_t joiners; // free agents that have become members
  bool any;         // bodies were made or have grown, so the world must be exchanged
} Formed;

// Collective. Makes none unless at least this many free agents would join.
Formed forming_carry_out(Bodies *bodies, Hierarchy *hierarchy, const Rigidity *rigidity,
                         Observation observation, uint64_t fewest_joiners, Error *error);
