// What the parts of the loader share that read the start and the sources.
#pragma once

#include "model/loader.h"

// An entry of 'start' or 'sources', or a slice of one, with what it takes from its generator. Any may be
// NULL.
typedef struct {
  Yaml *on, *to, *profiles, *norms, *settings[2];
  bool starting;
} Order;

// load_supplies.c
// The supply joins the model at once, so that the model owns its lists if reading it fails. It is valid
// until the next is added.
Supply *supplies_add(Loader *loader, Supply supply, bool starting);
// Adds the settings in a map, which may be NULL.
void supplies_set(Loader *loader, Supply *supply, const Yaml *settings, bool starting);
Scope supplies_scope(const Model *model, const Supply *supply, bool starting);
// The entry's `type`, or the model's only one; or else NO_INDEX.
int supplies_read_type(Loader *loader, const Yaml *type);

// load_generators.c
// Adds a supply for each of the order's profiles, or just this one if it has none.
void generators_share_out(Loader *loader, Supply supply, Order order);
// For a source without `add`.
void generators_add_source(Loader *loader, const Yaml *entry);
// Of those that no source may use.
void generators_check(Loader *loader);
