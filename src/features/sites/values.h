// The part of the machine that reads sites.
#pragma once

#include "rules/frame.h"
#include "world/world.h"

// A SITE_VALUE.
void site_values_load(const World *world, const Node *node, const Frame *frame, double *values);
// The site with the least value. Among equals the agent chooses at random.
Row site_values_pick(const World *world, Row agent, const double *values, const Row *sites, size_t count);
