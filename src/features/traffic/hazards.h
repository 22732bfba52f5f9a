// Those whom drivers stop for, such as people on the road.
#pragma once

#include "world/searches.h"

// For each owned row: how far along its way the nearest is, or infinity. The world must be exchanged.
void hazards_find(const World *world, Neighbours *neighbours, float *distances);
