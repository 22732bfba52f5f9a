// How the continuous box is shared among the ranks. These are its operations as a Space; all are collective.
#pragma once

#include "world/world.h"

// In exchange.c.
bool box_exchange(World *world, Error *error);

// The rest is in balancing.c.
// Shares the box out by the agents there are, wherever they were made.
void box_distribute(World *world);
bool box_rebalance(World *world);
double box_imbalance(const World *world);
// In validate.c.
bool box_validate(const World *world, Error *error);
