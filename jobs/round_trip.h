// The experiment of Lacroix and Mathieu: run a model, infer norms from what its detectors record, run it with
// agents drawn from those, and infer again.
#pragma once

#include "base/comm.h"
#include "inference/likeness.h"
#include "model/model.h"

#define ROUND_TRIP_GENERATOR "inferred"

enum { MOST_CALIBRATION_RUNS = 8 };

typedef struct {
  const Model *model;
  Overrides overrides; // with which it was loaded
  const Selection *selection;
  const char *folder;
  bool overwrites, calibrates;
  Comm *comm;
} RoundTripPlan;

// On rank 0. The populations are the model's own, that of its norms, and that of the calibrated norms.
typedef struct {
  Inference populations[3];
  Likeness plain, calibrated;
  uint32_t calibration_runs;
} RoundTrip;

// Collective, with the same error on every rank.
bool round_trip_make(RoundTrip *trip, const RoundTripPlan *plan, Error *error);
