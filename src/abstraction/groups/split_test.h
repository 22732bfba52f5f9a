// Tests which members of groups would, by their own values, choose another plan now.
#pragma once

#include "rules/machine.h"

typedef struct {
  unsigned type;
  const Routine *conditions; // of a shared rule that decides
} SplitTest;

// Release the items with free().
typedef LIST(SplitTest) SplitTests;

// Compiles into the machine's library.
SplitTests split_tests_compile(Machine *machine);
// Of the owned agents, whose columns must be in step with their groups. Release the items with free().
RowList split_tests_find(const SplitTests *split_tests, Machine *machine);
