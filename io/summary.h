// summary.json: how a run ended, and what it cost.
#pragma once

#include "base/stopwatch.h"
#include "io/provenance.h"
#include "io/series.h"
#include "io/usage.h"
#include "state/evidence.h"

typedef struct {
  Reading last;
  bool finished; // or else it stopped early, to be resumed
  int ranks;
  uint64_t checksum, top_meta_agents, agent_steps, rebalances, spanning_meta_agents, rules_tried;
  json_t *of_features; // borrowed while the file is written
  double step_seconds, seconds[PHASES], process_seconds[MAX_PROCESSES];
  double work_imbalance; // at the end
  Usage usage;
  Evidence evidence[MAX_OBSERVERS];
} Summary;

// Not collective.
bool summary_write(const Summary *summary, const Model *model, const Provenance *provenance, const char *path,
                   Error *error);
