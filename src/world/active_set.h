// The active set, of the rows that a step visits: every free agent, and those members of bodies that bear a
// load.
#pragma once

#include "neighbours/pairs.h"
#include "world/agents.h"

typedef struct {
  Row first, end;
} RowRange;

// All zeros is an empty set.
typedef struct {
  LIST(RowRange) stretches; // take in every free agent, and few others
  Row held, at_rest;        // owned agents that bodies hold, and those of them that do not move
  float largest_held_radius;
  RowList engaged; // the owned members that have ENGAGED, from when the loads are begun
} ActiveSet;

void active_set_free(ActiveSet *active);
// After rows have moved, or been attached or released. Those before `first` are held, and no larger than
// `largest_radius`.
void active_set_build(ActiveSet *active, const Agents *agents, Row first, float largest_radius);
// Leaves out the rows before this.
void active_set_start_at(ActiveSet *active, Row first);
// Engages the members that an outsider touches, and lists all that are engaged.
void active_set_engage(ActiveSet *active, Agents *agents, const Pairs *contacts);

KERNEL_DECLARE(void, active_set_list_engaged, const Agents *agents, RowList *engaged);
