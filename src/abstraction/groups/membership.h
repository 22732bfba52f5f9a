// Updates the membership of groups at the end of a step. Members leave that were removed, that queue, stray
// or choose another way, and all of them if their leader does. The rest learn where it is going.
#pragma once

#include "abstraction/groups/groups.h"

// Of this rank's agents.
typedef struct {
  uint64_t left, carried;
} MembershipCounts;

// Collective, just before the world is exchanged.
MembershipCounts membership_update(World *world);
// Of an owned walker.
Intent membership_intent(const World *world, Row row);
