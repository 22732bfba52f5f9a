// Runs of the same seeds with and without abstraction, and the statistics of their differences. Nothing here
// is collective; curves are kept on rank 0 alone, so only it can ask about them.
#pragma once

#include "jobs/compare/verdict.h"
#include "jobs/run/run.h"

typedef struct {
  uint64_t seed;
  RunResult on, off;
} RunPair;

// The questions below need at least one pair.
typedef struct {
  const Model *model; // borrowed, for its names and time step
  double margin;      // the share of a measure by which a change begins to matter
  LIST(RunPair) pairs;
} Comparison;

// Time without abstraction over time with it; NaN where there is too little to tell.
typedef struct {
  double ratio, low, high; // the geometric mean over seeds, with 95% confidence
  double per_agent_step;   // the same mean, for runs that differ in length or population
} SpeedUp;

// As a percentage of the time without abstraction.
static inline double speed_up_time_saved(SpeedUp speed_up) {
  return 100 * (1 - 1 / speed_up.ratio);
}

// Within this factor, times differ by what else the machine was doing, or by too little to matter.
#define SPEED_MARGIN 1.05

static inline Verdict speed_up_verdict(SpeedUp speed_up) {
  return verdict_on_interval(speed_up.low, speed_up.high, 1 / SPEED_MARGIN, SPEED_MARGIN);
}

// Means over seeds, at the last step.
typedef struct {
  PairedEstimate steps, step_seconds, agents, subsumed, meta_agents, top_meta_agents, rules_tried;
} FinalMeans;

void comparison_free(Comparison *comparison);

SpeedUp comparison_speed_up(const Comparison *comparison);
FinalMeans comparison_outcome(const Comparison *comparison);

// Rows are those of the longest run's series. A run that stopped sooner keeps its last values from then on:
// leaving it out would bias the late rows towards the slow seeds.
const Curve *comparison_longest_curve(const Comparison *comparison);
bool comparison_lengths_differ(const Comparison *comparison);
PairedEstimate comparison_at_row(const Comparison *comparison, size_t measure, size_t row);
PairedEstimate comparison_at_end(const Comparison *comparison, size_t measure);
// Of each run's mean over the rows.
PairedEstimate comparison_over_curve(const Comparison *comparison, size_t measure);
