// What each agent keeps in order to estimate the shared terms of its processes.
#pragma once

#include "model/model.h"
#include "state/table.h"

// What an agent's estimates rest on.
enum { KNOWS_NOTHING, KNOWS_VALUES, KNOWS_TRENDS };

typedef struct {
  uint8_t *knows;
  uint8_t *age, *period; // in steps: since it last computed the terms, and until it must again
} EstimateClock;

typedef struct {
  double *value[MOST_TERMS];
  double *trend[MOST_TERMS]; // in a step; NULL for a term that perceives
  double *input[MOST_TERM_INPUTS], *input_change[MOST_TERM_INPUTS]; // as of the last step
  EstimateClock clock[MOST_PROCESSES];
} EstimateColumns;

void estimate_columns_add(EstimateColumns *columns, Table *agents, const Model *model);
