// Each rank's use of messages, time and memory. All of it is for this invocation alone.
#pragma once

#include "base/comm.h"
#include "base/comm_counts.h"

#include <jansson.h>

// What one rank has added up.
typedef struct {
  uint64_t steps;
  CommCounts in_steps, between_steps; // the second is for measures and for stopping, without files
} Meter;

typedef struct {
  Spread per_step[COMM_COUNTS_KINDS];
  Spread working_seconds, waiting_seconds; // in steps
  Spread peak_bytes;                       // resident
} Usage;

// Collective. `step_seconds` is this rank's time in steps.
Usage usage_gather(const Meter *meter, double step_seconds, const Comm *comm);
// The time that the busiest rank worked, over the mean.
double usage_imbalance(const Usage *usage);
void usage_put(const Usage *usage, json_t *root);
