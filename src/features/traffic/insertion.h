// Puts new vehicles on their roads. Those of the start are spread evenly over the lanes, and those of a
// source wait at the start of a road.
#pragma once

#include "population/initialiser.h"

// As initialiser_scatter().
Row insertion_place(Initialiser *initialiser, const Source *source, uint64_t total, uint64_t id_base,
                    Error *error);
// Once they have their settings.
void insertion_finish(World *world, const Source *source, Row first, Error *error);
