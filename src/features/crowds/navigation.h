// Turns each walker's goal into the direction in which it wishes to take its next step.
#pragma once

#include "features/crowds/path_cache.h"
#include "world/world.h"

// Collective. Call it once agents have moved, and before the world is exchanged.
void navigation_steer(World *world, PathCache *path_cache);
