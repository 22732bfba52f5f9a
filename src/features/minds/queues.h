// Gives each agent that waits for an object, or uses it, its place: first come, first served, and then by
// lot.
#pragma once

#include "world/world.h"

// Collective. Call it after the rules, while rows are as they were.
void queues_settle(World *world);
