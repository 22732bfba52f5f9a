// Runs in parallel the turns of agents that act one after another. A turn touches only the agent's site and
// those adjacent, so all whose turns come before any other within two arcs can take them at once, as a wave.
// The result is that of taking them one by one.
#pragma once

#include "features/sites/sites.h"

typedef struct {
  Row site, blocker; // the second had an earlier turn when last looked at
} Waiter;

// All zeros is a new one.
typedef struct {
  LIST(uint64_t) turn; // by site; the lowest is first, and UINT64_MAX is none
  LIST(Waiter) waiting;
} Waves;

// At the start of a step.
void waves_draw_order(Waves *turns, const World *world);
// Collective. After an exchange, sets the active set to the next wave. False, on every rank, if all have had
// their turns.
bool waves_next(Waves *turns, World *world);
void waves_free(Waves *turns);
