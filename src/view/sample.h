// Samples of a table's rows, of bounded size, for the viewer. Rows are thinned by a hash of their ids, so the
// same agents stay in a sample from step to step, and zooming in only adds to them. Every call is collective,
// and answers on rank 0.
#pragma once

#include "io/output_tables.h"
#include "view/answer.h"

enum { MAX_SAMPLED = 500000, MAX_ROWS_LOOKED_UP = 200 };

// A sample is two doubles, how many rows are in view and the share of them that is sent, and then these.
typedef struct {
  double id, value;
  float at[3], radius; // from the origin of the space
  uint32_t type, rank;
} Dot;

// The request has the column for the `value`, the `most` dots, and the `planes` that bound the view: for
// each, a, b, c and d with a x + b y + c z + d >= 0 inside. Of a vector, the value is the length. Where there
// is no space, the dots are laid out by their ids.
Answer sample_dots(const OutputTable *output_table, const json_t *request, const Model *model, Comm *comm);
// Doubles: how many these agents are, the share that is sent, and then their ids.
Answer sample_ids(const uint64_t *ids, const Row *rows, size_t count, Comm *comm);
// The first few rows in which `column` has this value, or of all if it is NULL, as {"count", "rows"}.
json_t *sample_rows(const OutputTable *output_table, const char *column, double value, Comm *comm);
