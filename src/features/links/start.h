// The links that are there at the start, from generators and edge lists.
#pragma once

#include "features/links/ends.h"

// Collective, while the starting agents are on any ranks. Values that no file gives are left as NaN.
void link_start_add(Core *core);
// Not collective, after the first exchange. Fills those in.
void link_start_set_defaults(Core *core);
