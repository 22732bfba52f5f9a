// The walkable area of each floor, as a line of its name, its height and WKT, with tabs between.
#pragma once

#include "model/model.h"

// Not collective. Writes nothing for a model without floors.
bool plan_copy_write(const Model *model, const char *path, Error *error);
