// summary.json: how a run ended, and what it cost.
#pragma once

#include "io/series.h"

typedef struct {
  Reading last;
  int ranks;
  uint64_t checksum, top_meta_agents, agent_steps, rebalances, spanning_meta_agents, rules_tried;
  double step_seconds;
} Summary;

// Not collective.
bool summary_write(const Summary *summary, const Model *model, const char *path, Error *error);
