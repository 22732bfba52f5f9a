// Chooses the owned agents of which other ranks need ghosts.
#pragma once

#include "world/world.h"

// How far from other ranks' blocks every agent is needed there, without the skin. A few agents that are far
// larger than the rest do not add to it.
double ghosts_reach(const World *world);
static inline double ghosts_reach_with_skin(const World *world) {
  return (ghosts_reach(world) + world->skin) * PAIR_LIST_SLACK;
}
// Collective. Each row once for each rank that needs it. The rows lie in this rank's blocks.
SendList ghosts_choose(World *world);
// Collective. The part of that for which features ask.
void ghosts_add_for_features(World *world, SendList *copies);
