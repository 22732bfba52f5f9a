// The part of the bytecode interpreter that reads the values of sites, and chooses among sites.
#pragma once

#include "rules/frame.h"
#include "world/world.h"

// A SITE_VALUE.
void site_values_load(const World *world, const Node *node, const Frame *frame, double *values);
// The site with the least value. Among equals the agent chooses at random.
Row site_values_pick(const World *world, Row agent, const double *values, const Row *sites, size_t count);
