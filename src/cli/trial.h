// The runs that `holon compare` makes of one model. Every call is collective, and fails on every rank or on
// none.
#pragma once

#include "cli/options.h"
#include "jobs/compare/comparison.h"
#include "loader/load.h"

typedef struct {
  const Options *options;
  const Model *model;
  const char *folder;
  uint32_t seeds; // of a comparison
  double margin;  // likewise
  Comm *comm;
  bool speaks;
  char *model_copy; // the path of the first run's, or NULL before it. Release with free()
} Trial;

// How one run differs from the model as given.
typedef struct {
  const char *name; // of its folder
  uint64_t seed;
  bool abstraction, unvalidated;
  ObserverSettings settings;
} Variant;

// Writes to a seed's folder within `folder`. Release the result even after a failure.
bool trial_run(Trial *trial, const char *folder, Variant variant, RunResult *result, Error *error);
// Runs each seed with and without abstraction, and adds the pairs to the comparison, which starts as zeros.
bool trial_compare(Trial *trial, uint64_t first_seed, ObserverSettings settings, Comparison *comparison,
                   Error *error);
