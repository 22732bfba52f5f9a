// The part of a rebuild that puts rows in order. None of it changes a result.
#pragma once

#include "state/table.h"

struct World;

// All zeros sorts at the first rebuild.
typedef struct {
  uint64_t next_sort;     // a count of rebuilds
  Row held_when_sorted;   // owned agents
  uint64_t unslept;       // members at rest that rebuilds have handled, since the sleeping rows were chosen
  uint64_t unsettled;     // likewise the agents at rest, since the stationary rows were chosen
  uint32_t sorts_to_wait; // until rows may be stationary again
  uint32_t woken_at;      // the step in which the sleeping rows last ceased to rest
} SortSchedule;

// Empties the sleeping set.
void sorting_wake_all(struct World *world);
// Does so if searches or ghosts now reach farther than it was made for.
void sorting_wake_if_outgrown(struct World *world);
// There must be no ghosts.
void sorting_sort_if_due(struct World *world);
