// Puts new vehicles on their roads. Those of the start are spread evenly over the lanes, and those of a
// source wait at the start of a road.
#pragma once

#include "space/world.h"

// For the rows from `first` up, which are the supply's agents from `index` on.
void parking_place(World *world, const Supply *supply, Row first, uint64_t index, Error *error);
// Once they have their settings.
void parking_finish(World *world, const Supply *supply, Row first, Error *error);

static inline bool parking_serves(const Supply *supply) {
  return supply->roads.count > 0;
}
