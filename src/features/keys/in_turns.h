// What groups must hear of while agents take turns, beside departures and arrivals.
#pragma once

#include "world/world.h"

// Before a row after the ghosts gets its agent.
void keys_note_new_row(World *world, Row row);
// On a lone rank, at the end of a turn that has changed a key of this agent and not removed it.
void keys_regroup(World *world, Row row);
