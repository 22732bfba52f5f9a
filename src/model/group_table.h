// A table from whose rows an entry of `start` draws groups of agents, such as households.
#pragma once

#include <stddef.h>
#include <stdint.h>

// The OP_INPUTs that the settings of such agents may read. Groups are numbered from 1 through all the
// entries, and the others count from 0.
enum { GROUP_NUMBER, GROUP_ROW, GROUP_COLUMN, GROUP_MEMBER, GROUP_INPUTS };

typedef struct GroupTable {
  const char *name;
  size_t rows, columns;
  const uint32_t *ends;     // for each row and column: the members that it and those before it make
  const double *cumulative; // the weights up to and with each row
  double mean_size;
} GroupTable;

static inline uint32_t group_table_size(const GroupTable *table, size_t row) {
  return table->ends[(row + 1) * table->columns - 1];
}

// The row in whose share of the weights a fraction falls. One without weight has none.
static inline size_t weighted_row(const double *cumulative, size_t rows, double fraction) {
  double point = fraction * cumulative[rows - 1];
  // Equal weights are common, and need no search.
  size_t row = (size_t)(fraction * (double)rows);
  if (row < rows && point < cumulative[row] && (row == 0 || point >= cumulative[row - 1])) return row;
  for (row = 0; rows > 1; rows -= rows / 2) row += cumulative[row + rows / 2 - 1] <= point ? rows / 2 : 0;
  return row;
}
