// Makes and releases the bonds that rules have asked for.
#pragma once

#include "world/request.h"
#include "world/world.h"

// Collective, before the rows change. Releases come first. A bond is made if both agents have room for it
// after those that drew lower priorities.
void bonding_carry_out(World *world, const Requests *requests);
