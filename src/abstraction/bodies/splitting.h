// Splits a body whose members are no longer connected into its connected pieces.
#pragma once

#include "abstraction/bodies/bodies.h"
#include "abstraction/bodies/hierarchy.h"

// On the adaptive schedule, a body is suspect once it has lost members. If they are still in place, they
// still hold it together, and it can wait for the next look.
enum { SUSPECT_AT_NEXT_LOOK = 1, SUSPECT_NOW = 2 };

typedef struct {
  uint64_t examined; // members, on all ranks
  bool any_split;    // then the world must be exchanged
} Splits;

// Collective. Call after an exchange, or at least after bodies_update_in_place(). Examines the bodies that
// are suspect in one of these ways. Each piece of one that has fallen apart becomes a new meta-agent, or a
// free agent.
Splits splitting_carry_out(Bodies *bodies, Hierarchy *hierarchy, uint32_t suspicions, Error *error);
