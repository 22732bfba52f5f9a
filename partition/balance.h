// Shares the box out among the ranks with METIS.
#pragma once

#include "partition/territory.h"

typedef struct {
  const Place *places;
  const uint32_t *work; // counted, never timed; NULL means 1 for each row
  Row count;
} Workload;

// Collective. The busiest rank's work over the mean; 1 if there is none.
double balance_imbalance(Workload load, const Comm *comm);

// Collective. Cuts blocks of about equal work, none thinner than `thinnest`, and deals them out. Replaces the
// territory, and returns true, if the imbalance would then be below `to_beat`. The caller moves the rows.
bool balance_territory(Territory *territory, Workload load, double thinnest, double to_beat, Comm *comm);
