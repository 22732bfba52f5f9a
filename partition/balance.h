// Shares the box out among the ranks with METIS.
#pragma once

#include "partition/decomposition.h"

typedef struct {
  const Position *positions;
  const uint32_t *work; // counted, never timed; NULL means 1 for each row
  Row count;
} Workload;

static inline uint64_t workload_at(Workload load, Row row) {
  return load.work ? load.work[row] : 1;
}
static inline uint64_t workload_sum(Workload load) {
  uint64_t work = 0;
  for (Row row = 0; row < load.count; row++) work += workload_at(load, row);
  return work;
}

// Collective. The busiest rank's work over the mean; 1 if there is none.
double balance_imbalance(uint64_t work, const Comm *comm);

// Collective. Cuts blocks of about equal work, few of them thinner than `thinnest`, and deals them out.
// Replaces the decomposition, and returns true, if the imbalance would then be below `to_beat`. The caller
// moves the rows.
bool balance_decomposition(Decomposition *decomposition, Workload load, double thinnest, double to_beat,
                           Comm *comm);
// The same with a chosen number of tiers, up to MAX_TIERS; see rank_groups.h.
bool balance_in_tiers(Decomposition *decomposition, Workload load, double thinnest, double to_beat, int tiers,
                      Comm *comm);
