// Finds agents' rows by their ids, and tells where rows have gone since it was last brought up to date.
#pragma once

#include "state/table.h"

// All zeros is an empty one.
typedef struct {
  LIST(uint64_t) ids; // by row, as they were
  RowList slots;      // a hash table of rows, in which those that have moved leave stale entries
  size_t used;
} RowIndex;

void row_index_free(RowIndex *index);
// The row that the id had, or ROW_NONE.
Row row_index_find(const RowIndex *index, uint64_t id);
// Whether every row that it knows is still where it was.
bool row_index_holds(const RowIndex *index, const Table *table);
// For each row that it knows, the one that it is among the table's first `count`, or ROW_NONE. Release with
// free().
Row *row_index_renumber(const RowIndex *index, const Table *table, Row count);
void row_index_update(RowIndex *index, const Table *table);
