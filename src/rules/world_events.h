// What events do once for the whole world, as a step begins.
#pragma once

#include "rules/machine.h"

// Not collective, but every rank does the same. The machine must be prepared again afterwards.
void world_events_apply(Machine *machine, Error *error);
