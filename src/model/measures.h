// What a model measures: single numbers, and tables that have a value for each group of agents.
#pragma once

#include "model/basics.h"
#include "model/graph.h"

enum { MAX_MEASURE_TABLES = 64, MAX_FACTORS = 8, MAX_GROUPS = 100000 };

typedef struct {
  const char *name, *text;
  const Node *value;
  int fact; // from which rules read it, if `is_read`
  bool is_read;
} Measure;

typedef enum {
  FACTOR_NAMED, // its value is the number of a name, from 0
  FACTOR_BINS,
  FACTOR_WHOLE // it has a level for each whole number that some agent has
} FactorKind;

// An entry of `by`. An agent whose value has no level is in no group.
typedef struct {
  const char *name;
  Origin origin;
  FactorKind kind;
  const Node *value;
  size_t levels; // unless it is FACTOR_WHOLE
  const char *const *names;
  const double *edges; // one more than the levels
} Factor;

// Its value is worked out for each group, from the totals whose `index` is the table's number, from 1.
typedef struct {
  Measure measure;
  Origin origin;
  Factor factors[MAX_FACTORS]; // the last varies fastest
  size_t factor_count;
} MeasureTable;
