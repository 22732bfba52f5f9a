// Puts new vehicles on their roads. Those of the start are spread evenly over the lanes, and those of a
// source wait at the start of a road.
#pragma once

#include "population/initialiser.h"

// As nursery_scatter().
Row parking_place(Nursery *nursery, const Supply *supply, uint64_t total, uint64_t id_base, Error *error);
// Once they have their settings.
void parking_finish(World *world, const Supply *supply, Row first, Error *error);
