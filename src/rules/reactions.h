// The agreement that comes before a reaction. Each proposal draws a random priority. Of the proposals that an
// agent makes or is invited to, it accepts the one with the lowest. So no agent is in two reactions.
#pragma once

#include "world/world.h"

typedef struct {
  Row host, guest;
  const Action *action;
  uint64_t priority;
} Invitation;

// All zeros is a new one.
typedef struct {
  LIST(Invitation) invitations; // those of one proposal need not be together
  LIST(uint64_t) pledge;        // by row; a host's partners have the same as it
  LIST(uint8_t) answers;        // scratch
} Reactions;

// Collective. Answers the invitations, and notes in the agents' `reaction` who takes part.
void reactions_resolve(Reactions *reactions, World *world);
void reactions_free(Reactions *reactions);
