// Copies of agents at their birth or removal, kept until they are written to the log.
#pragma once

#include "world/agents.h"

// Must not be moved.
typedef struct {
  Agents agents;
  uint32_t *step;
} Journal;

void journal_init(Journal *journal, const Agents *like);
void journal_add(Journal *journal, const Agents *agents, Row row, uint32_t step);
void journal_clear(Journal *journal);
