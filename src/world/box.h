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

// An estimate of the sum of the owned agents' radii, in a unit that all ranks share.
uint64_t box_sum_radii(const World *world);
// Takes the mean radius from the total of those, which is for `count` agents.
void box_note_radii(World *world, uint64_t sum, uint64_t count);
