// Sorts agents into the groups of a measure that is `by` something, and holds its value for each.
#pragma once

#include "rules/machine.h"

enum { SMALL_NUMBERS = 256 };

// The whole numbers that some agent has, in rising order.
typedef struct {
  LIST(double) numbers;
  Map level_of;
  uint32_t small[SMALL_NUMBERS]; // for those from 0, the level + 1, or 0; this is quicker than the map
} WholeLevels;

typedef struct {
  const MeasureTable *table;
  const Routine *routine; // stores the factors' values
  WholeLevels wholes[MAX_FACTORS];
  size_t levels[MAX_FACTORS], groups;
  LIST(double) values; // by group
} Grouping;

Grouping grouping_compile(Machine *machine, const MeasureTable *table);
void grouping_free(Grouping *grouping);
// Collective, and fails on every rank or on none. Finds the levels that the agents now have. After a failure
// there are no groups.
void grouping_survey(Grouping *grouping, Machine *machine, Error *error);
// The group of each agent in the frame, or the number of groups for one that is in none. Overwrites the
// registers.
void grouping_sort(const Grouping *grouping, Machine *machine, Frame *frame, uint32_t groups[BLOCK]);
