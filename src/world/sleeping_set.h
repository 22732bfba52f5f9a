// The sleeping set: the members of bodies at rest, kept at the front of the table and in a grid of their own.
// A rebuild passes them by.
#pragma once

#include "neighbours/stationary.h"
#include "partition/decomposition.h"
#include "world/agents.h"

// All zeros has none.
typedef struct {
  Row count;
  bool regrouped; // one of them has joined another body
  float largest_radius;
  double width, halo_reach; // the most that the grid and the border are good for
  Grid grid;                // the entry of one that has left has no radius, and so touches nothing
  RowList entry_of;         // by row
  SendList border;          // their copies for other ranks, by entry
} SleepingSet;

void sleeping_set_free(SleepingSet *sleeping);
// The first `count` rows become the sleeping ones.
void sleeping_set_fill(SleepingSet *sleeping, const Agents *agents, Row count, double width);
// Takes over the list of their copies, by row.
void sleeping_set_keep_border(SleepingSet *sleeping, SendList border, double halo_reach);
void sleeping_set_add_border(const SleepingSet *sleeping, SendList *copies);
// Moves the rows that have ceased to rest behind the others. False, with nothing done, if it is better to
// start again. `fates` is by row, and the ghosts may be stale.
bool sleeping_set_evict(SleepingSet *sleeping, Stationary *stationary, Agents *agents, uint8_t *fates);
