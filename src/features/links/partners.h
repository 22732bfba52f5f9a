// Keeps every partner of an owned agent at hand, as an owned row or a ghost, while agents move between rows
// and ranks, are born and are removed. All of it is collective.
#pragma once

#include "features/links/ends.h"

// As a feature's add_ghosts().
void partners_add_ghosts(World *world, SendList *copies);
// As the last part of an exchange. Finds each partner's row, and drops the ends whose partners are gone.
void partners_locate(World *world);
