// The part of `holon check` for a floor plan, with its objects and lines.
#pragma once

#include "model/model.h"

void explanation_print_floors(const Model *model);
