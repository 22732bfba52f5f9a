// Matches agents to groups. Each asks to join the best group in reach, or else another agent, over a few
// rounds.
#pragma once

#include "abstraction/groups/affinity.h"
#include "world/searches.h"

// Collective. `hosts` gives, for each owned agent, the row of its leader, or its own if it leads or is alone.
// `sizes` is filled in for every row: the members that it leads, with itself.
void matching_run(World *world, Neighbours *neighbours, const Affinities *affinities, Row *hosts,
                  uint32_t *sizes);
