// Finds the agents that drivers must stop for, such as people on the road.
#pragma once

#include "world/searches.h"

// For each owned row: how far along its way the nearest is, or infinity. Call after an exchange.
void hazards_find(const World *world, Neighbours *neighbours, float *distances);
