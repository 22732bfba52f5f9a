// Moves rows of a table between ranks.
#pragma once

#include "base/comm.h"
#include "state/table.h"

enum { RANK_NOWHERE = -1 };

// Of one table on one rank, ghosts included. The kernels index rows with signed 32-bit lanes, and read a
// little past the last.
#define MAX_ROWS ((UINT64_C(1) << 31) - 1024)

// Rows, each with a rank. All zeros is an empty list.
typedef struct SendList {
  RowList rows;
  LIST(int) ranks;
} SendList;

static inline void send_list_add(SendList *send_list, Row row, int rank) {
  LIST_PUSH(send_list->rows, row);
  LIST_PUSH(send_list->ranks, rank);
}
// For a list that was made of the rows from `first` on, counted from there.
static inline void send_list_offset(SendList *send_list, Row first) {
  for (size_t i = 0; first > 0 && i < send_list->rows.count; i++) send_list->rows.items[i] += first;
}
void send_list_free(SendList *send_list);

// Whether the table can take this many rows beside those that it owns. If not, the error says so.
bool migration_has_room(const Table *table, uint64_t added, Error *error);
// The same where a failure cannot wait for agreement, and so ends the job.
void migration_need_room(const Table *table, uint64_t added);

// Collective. The rows, given in rising order, go to their ranks with their children; those bound for
// RANK_NOWHERE are dropped, as are the ghosts. Frees the send list. A large one goes in rounds, so that its
// copies in transit are a small part of the table.
void migrate_rows(Table *table, SendList *leaving, Comm *comm);
