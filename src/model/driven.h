// What the parts of the loader share that read roads and vehicles.
#pragma once

#include "model/parser.h"

// load_roads.c
// After the space, if the model gives one; otherwise this makes it.
void roads_load(Loader *loader, const Yaml *root);
// The roads that a name stands for, or all if it is NULL.
Slice roads_read(Loader *loader, const Yaml *name);
void road_space_free(RoadSpace *roads);

// load_vehicles.c
void vehicles_declare(Loader *loader, const Yaml *yaml, unsigned type);
// After the objects, whose facts come first.
void detectors_load(Loader *loader, const Yaml *root);
// Sets the supply's roads and itinerary. `on` and `to` may be NULL.
void vehicles_route(Loader *loader, Supply *supply, const Yaml *on, Yaml *to);
// Refuses a value that is out of range, if the field is one of a vehicle's settings.
void vehicles_check_value(Loader *loader, int field, double value, Origin origin);
// After the rules and the supplies.
void vehicles_check(Loader *loader, const Yaml *root);
