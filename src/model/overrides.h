// What the command line changes in a model.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// A value for observers.OBSERVER.KEY. The two names must outlive the model.
typedef struct {
  const char *observer, *key, *text;
} ObserverSetting;

typedef struct {
  const ObserverSetting *items;
  size_t count;
} ObserverSettings;

typedef struct {
  const char *const *assignments; // "NAME=VALUE"
  size_t assignment_count;
  bool has_steps, has_seed, has_abstraction, has_snapshot_every, has_checkpoint_every;
  uint32_t steps, snapshot_every, checkpoint_every;
  uint64_t seed;
  bool abstraction, unvalidated;
  ObserverSettings observer_settings;
  // A file to include, and a generator in it whose norms replace those of every source. Or NULL.
  const char *population_file, *population;
  // holon's copy of the model in the run that is to be continued, or NULL. Its steps and its schedule of
  // output are kept, and with `inherits_all` its seed, parameters and abstraction too.
  const char *earlier_copy;
  bool inherits_all;
  bool snapshot_every_yields, checkpoint_every_yields; // to what is kept, since it is only a site's default
} Overrides;
