// The test of a shared mind: which agents would, by their own values, take up another plan now.
#pragma once

#include "rules/machine.h"

typedef struct {
  unsigned type;
  const Routine *conditions; // of a shared rule that decides
} Misgiving;

// Release the items with free().
typedef LIST(Misgiving) Misgivings;

// Compiles into the machine's library.
Misgivings misgivings_compile(Machine *machine);
// Of the owned agents, whose columns must be in step with their groups. Release the items with free().
RowList misgivings_find(const Misgivings *misgivings, Machine *machine);
