// Moves rows of a table between ranks.
#pragma once

#include "base/comm.h"
#include "state/table.h"

enum { RANK_NOWHERE = -1 };

// Rows, each with a rank. All zeros is an empty list.
typedef struct {
  RowList rows;
  LIST(int) ranks;
} Shipment;

static inline void shipment_add(Shipment *shipment, Row row, int rank) {
  LIST_PUSH(shipment->rows, row);
  LIST_PUSH(shipment->ranks, rank);
}
void shipment_free(Shipment *shipment);

// Collective. The rows, given in rising order, go to their ranks with their children; those bound for
// RANK_NOWHERE are dropped, as are the ghosts. Frees the shipment.
void migrate_rows(Table *table, Shipment *leaving, Comm *comm);
