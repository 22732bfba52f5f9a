// Keeps neighbours near each other in memory, and sleeping members out of the way of free agents.
#pragma once

#include "world/agents.h"

typedef struct {
  Row sleepers; // members at rest, of no more than the ordinary radius
  Row at_rest;  // those, and the free agents that are pinned
} RestingRows;

// Sorts the owned rows from `first` on: those that may sleep; pinned agents; the other members, a body at a
// time; and then the free agents that can move. Each kind goes by its place in a grid of this width. There
// must be no ghosts.
RestingRows row_order_sort(Agents *agents, Row first, double width, float ordinary_radius);
