// Gives each agent that waits for an object, or uses it, its place: first come, first served, and then by
// random priority.
#pragma once

#include "world/world.h"

// Collective. Call it after the rules, while rows are as they were.
void queues_update(World *world);
