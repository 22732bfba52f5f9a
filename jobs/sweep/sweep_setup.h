// Turns a model and a design into a sweep: checks all of it, and only then writes its folders.
#pragma once

#include "jobs/run/memory_estimate.h"
#include "jobs/sweep/design.h"
#include "jobs/sweep/sweep.h"
#include "loader/load.h"

typedef struct {
  const char *model_path;
  const Overrides *overrides; // for every member
  const Design *design;
  uint32_t seeds;
  bool overwrite;
  const uint32_t *ranks; // for each combination of a scaling study; otherwise NULL
} SweepRequest;

// The model of one combination, with its first seed. NULL on bad input.
Model *sweep_load_model(const SweepRequest *request, size_t combination, Error *error);
// Loads every combination, and compares it with any results that the absolute `folder` holds for it. Changes
// nothing. Release the sweep even after a failure.
bool sweep_plan(Sweep *sweep, Footprint *largest, const SweepRequest *request, const char *folder,
                Error *error);
// Writes the record and freezes each member's model, which leaves it done or queued. The caller holds the
// folder's lock.
bool sweep_prepare(const Sweep *sweep, const SweepRequest *request, Error *error);
