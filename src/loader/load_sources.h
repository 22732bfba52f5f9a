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

void supplies_load(Loader *loader, Yaml *root);
// Lets features place the supply, and adds it to the model at once, so that the model owns its lists if
// reading it fails. It is valid until the next is added.
Supply *supplies_add_placed(Loader *loader, Supply supply, const SourceEntry *entry);
// Adds the settings in a map, which may be NULL.
void supplies_set(Loader *loader, Supply *supply, const Yaml *settings, bool starting);
Scope supplies_scope(const Model *model, const Supply *supply, bool starting);
// The entry's `type`, or the model's only one; or else NO_INDEX.
int supplies_read_type(Loader *loader, const Yaml *type);
