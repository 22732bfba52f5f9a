// Keeps neighbours near each other in memory, and sleeping members out of the way of free agents.
#pragma once

#include "world/agents.h"

// Sorts the owned rows from `first` on: members at rest that are no larger than `ordinary_radius`; then the
// other members, a body at a time; and then free agents. Each kind goes by its place in a grid of this width.
// Returns how many are of the first kind. There must be no ghosts.
Row row_order_sort(Agents *agents, Row first, double width, float ordinary_radius);
