// The experiment of Lacroix and Mathieu: run a model, infer norms from what its detectors record, run it with
// agents drawn from those, and infer again.
#pragma once

#include "base/comm.h"
#include "inference/norm_comparison.h"
#include "loader/load.h"
#include "model/model.h"

#define ROUND_TRIP_GENERATOR "inferred"

// The model's own, that of its norms, and that of the calibrated norms.
enum { POPULATION_OWN, POPULATION_INFERRED, POPULATION_CALIBRATED, POPULATIONS };

typedef struct {
  const Model *model;
  Overrides overrides; // with which it was loaded
  const Selection *selection;
  const char *folder;
  bool overwrites, calibrates;
  Comm *comm;
} RoundTripPlan;

typedef struct {
  Inference inference;
  double mean_speed;
  NormComparison norm_comparison; // to the model's own
} Population;

// On rank 0.
typedef struct {
  Population populations[POPULATIONS];
  int count;
} RoundTrip;

// Collective, with the same error on every rank.
bool round_trip_make(RoundTrip *trip, const RoundTripPlan *plan, Error *error);
