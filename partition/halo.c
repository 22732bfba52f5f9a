// Makes the ghosts of a table, and exchanges values between ghosts and their owners.
#include "partition/halo.h"

#include "base/comm_counts.h"
#include "partition/sparse_exchange.h"

#include <assert.h>

enum { HALO_TAG = 1 };

static void group_by_rank(Halo *halo, SendList *copies) {
  size_t count = copies->rows.count;
  LIST_RESIZE(halo->rows, count);
  segments_plan(&halo->readers, copies->ranks.items, count);
  segments_fill(&halo->readers, copies->ranks.items, count, copies->rows.items, sizeof(Row),
                halo->rows.items);
  for (size_t i = 0; i < halo->readers.count; i++) {
    Segment reader = halo->readers.items[i];
    for (size_t k = 0; k < reader.count; k++) copies->ranks.items[reader.first + k] = reader.rank;
  }
}

void halo_build(Halo *halo, Table *table, SendList *copies, Comm *comm) {
  group_by_rank(halo, copies);
  SparseExchange exchange = {.size = table_record_size(table, COLUMN_SHARED)};
  table_pack(table, COLUMN_SHARED, halo->rows.items, halo->rows.count,
             sparse_extend(&exchange, copies->ranks.items, halo->rows.count));
  send_list_free(copies);
  sparse_exchange(&exchange, comm);
  segments_plan(&halo->owners, exchange.ranks.items, sparse_count(&exchange));
  migration_need_room(table, sparse_count(&exchange));
  halo->first_ghost = table->count = table->owned;
  halo->ghost_count = (Row)sparse_count(&exchange);
  table_resize(table, table->owned + sparse_count(&exchange));
  table_unpack(table, COLUMN_SHARED, table->owned, sparse_count(&exchange), exchange.bytes.items);
  sparse_free(&exchange);
}

void halo_free(Halo *halo) {
  free(halo->readers.items);
  free(halo->owners.items);
  free(halo->rows.items);
  free(halo->outgoing.items);
  free(halo->incoming.items);
}

void halo_swap(const Segments *to, const void *sent, const Segments *from, void *received, size_t size,
               const Comm *comm) {
  if (to->count + from->count == 0) return;
  double began = comm_clock();
  MPI_Datatype item;
  MPI_Type_contiguous(comm_count(size), MPI_BYTE, &item);
  MPI_Type_commit(&item);
  MPI_Request *requests = NEW(MPI_Request, to->count + from->count), *next = requests;
  for (size_t i = 0; i < from->count; i++) {
    Segment peer = from->items[i];
    MPI_Irecv((char *)received + peer.first * size, comm_count(peer.count), item, peer.rank, HALO_TAG,
              comm->mpi, next++);
  }
  for (size_t i = 0; i < to->count; i++) {
    Segment peer = to->items[i];
    MPI_Isend((const char *)sent + peer.first * size, comm_count(peer.count), item, peer.rank, HALO_TAG,
              comm->mpi, next++);
    comm_counts_note_message(peer.count * size);
  }
  MPI_Waitall((int)(next - requests), requests, MPI_STATUSES_IGNORE);
  free((void *)requests);
  MPI_Type_free(&item);
  comm_counts_note_waiting(began);
}

void halo_refresh(Halo *halo, Table *table, const Comm *comm) {
  assert(halo->ghost_count == 0 || halo->first_ghost == table->owned);
  size_t size = table_record_size(table, COLUMN_FRESH);
  LIST_RESERVE(halo->outgoing, halo->rows.count * size);
  LIST_RESERVE(halo->incoming, halo->ghost_count * size);
  table_pack(table, COLUMN_FRESH, halo->rows.items, halo->rows.count, halo->outgoing.items);
  halo_swap(&halo->readers, halo->outgoing.items, &halo->owners, halo->incoming.items, size, comm);
  table_unpack(table, COLUMN_FRESH, halo->first_ghost, halo->ghost_count, halo->incoming.items);
}

void halo_forward(Halo *halo, void *values, size_t size, const Comm *comm) {
  LIST_RESERVE(halo->outgoing, halo->rows.count * size);
  rows_gather(halo->outgoing.items, size, values, size, halo->rows.items, halo->rows.count);
  halo_swap(&halo->readers, halo->outgoing.items, &halo->owners, (char *)values + halo->first_ghost * size,
            size, comm);
}

const void *halo_reverse(Halo *halo, const void *values, size_t size, const Comm *comm) {
  LIST_RESERVE(halo->incoming, halo->rows.count * size);
  halo_swap(&halo->owners, (const char *)values + halo->first_ghost * size, &halo->readers,
            halo->incoming.items, size, comm);
  return halo->incoming.items;
}

int halo_owner(const Halo *halo, Row ghost, Row *remote_index) {
  assert(ghost - halo->first_ghost < halo->ghost_count);
  const Segment *peer = halo->owners.items;
  while (ghost - halo->first_ghost >= peer->first + peer->count) peer++;
  *remote_index = ghost - halo->first_ghost - (Row)peer->first;
  return peer->rank;
}

Row halo_owned_row(const Halo *halo, int reader, Row remote_index) {
  assert(remote_index < segments_find(&halo->readers, reader)->count);
  return halo->rows.items[segments_find(&halo->readers, reader)->first + remote_index];
}
