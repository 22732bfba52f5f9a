// Reads the entries of `start` and `sources`, for the loader and for features that add to them.
#pragma once

#include "language/loader.h"

// What is written of some agents that are to be added.
typedef struct SourceEntry {
  const Yaml *maps[3];     // the first that has a key gives it. Any may be NULL
  const Yaml *settings[2]; // likewise; the later one wins
  bool starting;
} SourceEntry;

Yaml *source_entry_get(const SourceEntry *entry, const char *key);

// A new purpose for random numbers, which follows from what, where and when the source adds.
int sources_purpose(Loader *loader, const Source *source, const SourceEntry *entry, const char *name);

// Reads how many the source adds each time, as `scale` times a number that may change in the run. Its
// schedule must be known.
void sources_read_count(Loader *loader, Source *source, const Yaml *count, double scale);

// Whether `arrivals`, which may be NULL, says that they are at random.
bool sources_are_poisson(Loader *loader, const Yaml *arrivals);

void sources_load(Loader *loader, Yaml *root);
// Lets features place the source, and adds it to the model at once, so that the model owns its lists if
// reading it fails. It is valid until the next is added.
Source *sources_add_placed(Loader *loader, Source source, const SourceEntry *entry);
// Adds the settings in a map, which may be NULL.
void sources_set(Loader *loader, Source *source, const Yaml *settings, bool starting);
Scope sources_scope(const Model *model, const Source *source, bool starting);
// The entry's `type`, or the model's only one; or else NO_INDEX.
int sources_read_type(Loader *loader, const Yaml *type);
