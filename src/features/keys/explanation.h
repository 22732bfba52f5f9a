// What `holon check` says of groups, and the memory that they take.
#pragma once

#include "model/footprint.h"
#include "model/model.h"

void keys_explain(const Model *model);
void keys_estimate_memory(const Model *model, Footprint *footprint, Error *error);
