// The part of the bytecode interpreter that reads the values of sites, and chooses among sites.
#pragma once

#include "features/sites/sites.h"
#include "rules/frame.h"

// A SITE_VALUE.
void site_values_load(const World *world, const Node *node, const Frame *frame, double *values);
// As SiteOps.pick. Among equals an agent chooses at random.
void site_values_pick(const World *world, const SiteScores *scored, double *chosen);
KERNEL_DECLARE(void, site_values_pick_least, const Sites *sites, const uint64_t *ids,
               const SiteScores *scored, double *chosen);
