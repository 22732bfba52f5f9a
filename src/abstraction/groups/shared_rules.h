// Processes that a group runs for its members. On the fixed schedule it runs each once, on its leader's row
// and with its own pooled values.
#pragma once

#include "abstraction/groups/orders.h"
#include "rules/rules.h"

// All zeros is a new one.
typedef struct {
  Machine *machine;
  Rules *rules;
  const SharedProcess *process;
  Writes pooled; // the writers are leaders
  Orders orders;
  RowList leaders; // scratch
} SharedRules;

// Call before a process is run. Has the groups that share it run it for their members.
void shared_rules_take_over(SharedRules *shared, Machine *machine, Rules *rules, size_t process);
void shared_rules_free(SharedRules *shared);
