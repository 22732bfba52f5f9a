// The end of a step for groups. Members leave that were removed, that queue or that have strayed, and all of
// them if their leader does. The rest learn where it is going.
#pragma once

#include "space/world.h"

// Collective, just before the world settles.
void roll_call(World *world);
