// The sharing observer's columns: each agent's group, and what it needs to estimate the shared terms of its
// processes.
#pragma once

#include "abstraction/groups/settings.h"

// What an agent's estimates rest on.
enum { KNOWS_NOTHING, KNOWS_VALUES, KNOWS_TRENDS };

typedef struct {
  uint8_t *knows;
  uint8_t *age, *period; // in steps: since it last computed the terms, and until it must again
} EstimateClock;

typedef struct {
  double *value[MAX_TERMS];
  double *trend[MAX_TERMS];                                       // in a step; NULL for a term that perceives
  double *input[MAX_TERM_INPUTS], *input_change[MAX_TERM_INPUTS]; // as of the last step
  EstimateClock clock[MAX_PROCESSES];
} EstimateColumns;

typedef struct {
  Row *slot; // the group's row
  EstimateColumns estimates;
} GroupColumns;

static inline GroupColumns *group_columns(const Agents *agents) {
  return agents->columns[groups_feature.slot];
}
static inline bool agents_leads(const Agents *agents, Row row) {
  return agents->role[row] != 0 && agents->role[row] < ROLE_FOLLOWS;
}

void group_columns_add(Agents *agents);
