// Reads what a model says of roads, vehicles and detectors.
#pragma once

#include "features/traffic/settings.h"
#include "loader/load_sources.h"

// load_roads.c
void roads_declare(Loader *loader, Yaml *root);
// After the box, if the model gives one; otherwise this makes it.
void roads_load(Loader *loader, Yaml *root);
// The roads that a name stands for, or all if it is NULL.
Slice roads_read(Loader *loader, const Yaml *name);

// load_vehicles.c
void vehicles_declare(Loader *loader, const Yaml *of_type, unsigned type);
// After the objects, whose facts come first.
void detectors_load(Loader *loader, Yaml *root);
// Gives a source of vehicles its entrance and itinerary.
void vehicles_route(Loader *loader, Source *source, const SourceEntry *entry);
// After the rules and the sources.
void vehicles_check(Loader *loader, Yaml *root);
