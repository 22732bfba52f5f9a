// What `holon check` says of roads, detectors and itineraries.
#pragma once

#include "features/traffic/settings.h"

void explanation_print_roads(const Model *model);
void explanation_print_itinerary(const Model *model, const Source *source);
