// The roads in a model's explanation.
#pragma once

#include "model/model.h"

void explanation_print_roads(const Model *model);
// Goes on with the line of a supply, if it is one of vehicles.
void explanation_print_itinerary(const Model *model, const Supply *supply);
