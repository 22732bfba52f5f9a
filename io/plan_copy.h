// The copy of a floor plan among a run's results. Each floor is a line: its name, its height and its walkable
// area as WKT, with tabs between.
#pragma once

#include "model/model.h"

// Not collective. Writes nothing for a model without floors.
bool plan_copy_write(const Model *model, const char *path, Error *error);
