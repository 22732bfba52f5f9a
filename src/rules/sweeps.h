// Runs rules one after another, each over all the agents of its type. Where agents have no place, rules
// share little within a block, and one that concerns few agents then gets whole blocks of them.
#pragma once

#include "rules/compiled_rules.h"
#include "rules/machine.h"

// What a rule's last sweep has shown. Only speed depends on it.
typedef struct {
  bool is_rare;
} SweepRecord;

// For the owned agents of a type. Returns how many those are. The rule must have its `test`.
size_t sweeps_run(Machine *machine, const CompiledRule *rule, uint8_t type, SweepRecord *record);

typedef struct {
  const uint8_t *types, *column;
  uint8_t type;
  ByteTest test; // of the column
  Row next, end;
  size_t of_type; // among the rows passed so far
} RowSelection;

// Adds to `rows` those that have the type and pass the test, until there are BLOCK or more. It has room for a
// vector beyond that.
KERNEL_DECLARE(size_t, sweeps_select, RowSelection *selection, Row *rows, size_t count);
