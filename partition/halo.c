// Makes the ghosts of a table, and exchanges values between ghosts and their owners.
#include "partition/halo.h"

#include "base/comm_counts.h"
#include "partition/sparse_exchange.h"

#include <assert.h>
#include <limits.h>

enum { SWAP_TAG = 1, REFRESH_TAG = 2 };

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
  assert(!halo->refresh.is_begun);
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
  free(halo->refresh.outgoing.items);
  free(halo->refresh.incoming.items);
  free((void *)halo->refresh.requests.items);
}

// MPI counts in ints, so a very long message needs a type of its own. Release that with release_type().
static MPI_Datatype type_for(size_t count, size_t size, int *length) {
  MPI_Datatype type = MPI_BYTE;
  *length = comm_count(count * size <= INT_MAX ? count * size : count);
  if (count * size <= INT_MAX) return type;
  MPI_Type_contiguous(comm_count(size), MPI_BYTE, &type);
  MPI_Type_commit(&type);
  return type;
}

static void release_type(MPI_Datatype type) {
  if (type != MPI_BYTE) MPI_Type_free(&type);
}

static MPI_Request *next_request(MpiRequests *requests) {
  LIST_PUSH(*requests, MPI_REQUEST_NULL);
  return &requests->items[requests->count - 1];
}

static void post(const Segments *to, const void *sent, const Segments *from, void *received, size_t size,
                 int tag, const Comm *comm, MpiRequests *requests) {
  int length = 0;
  for (size_t i = 0; i < from->count; i++) {
    Segment peer = from->items[i];
    MPI_Datatype type = type_for(peer.count, size, &length);
    MPI_Irecv((char *)received + peer.first * size, length, type, peer.rank, tag, comm->mpi,
              next_request(requests));
    release_type(type);
  }
  for (size_t i = 0; i < to->count; i++) {
    Segment peer = to->items[i];
    MPI_Datatype type = type_for(peer.count, size, &length);
    MPI_Isend((const char *)sent + peer.first * size, length, type, peer.rank, tag, comm->mpi,
              next_request(requests));
    release_type(type);
    comm_counts_note_message(peer.count * size);
  }
}

static void wait_for(MpiRequests *requests) {
  if (requests->count == 0) return;
  double began = comm_clock();
  MPI_Waitall((int)requests->count, requests->items, MPI_STATUSES_IGNORE);
  requests->count = 0;
  comm_counts_note_waiting(began);
}

void halo_swap(const Segments *to, const void *sent, const Segments *from, void *received, size_t size,
               const Comm *comm) {
  MpiRequests requests = {0};
  post(to, sent, from, received, size, SWAP_TAG, comm, &requests);
  wait_for(&requests);
  free((void *)requests.items);
}

void halo_refresh_begin(Halo *halo, const Table *table, const Comm *comm) {
  Refresh *refresh = &halo->refresh;
  assert(!refresh->is_begun && (halo->ghost_count == 0 || halo->first_ghost == table->owned));
  size_t size = table_record_size(table, COLUMN_FRESH);
  LIST_RESERVE(refresh->outgoing, halo->rows.count * size);
  LIST_RESERVE(refresh->incoming, halo->ghost_count * size);
  table_pack(table, COLUMN_FRESH, halo->rows.items, halo->rows.count, refresh->outgoing.items);
  post(&halo->readers, refresh->outgoing.items, &halo->owners, refresh->incoming.items, size, REFRESH_TAG,
       comm, &refresh->requests);
  refresh->is_begun = true;
}

void halo_refresh_progress(Halo *halo) {
  MpiRequests *requests = &halo->refresh.requests;
  int done = 0;
  if (requests->count > 0) MPI_Testall((int)requests->count, requests->items, &done, MPI_STATUSES_IGNORE);
  if (done) requests->count = 0;
}

void halo_refresh_end(Halo *halo, Table *table) {
  Refresh *refresh = &halo->refresh;
  assert(refresh->is_begun);
  wait_for(&refresh->requests);
  table_unpack(table, COLUMN_FRESH, halo->first_ghost, halo->ghost_count, refresh->incoming.items);
  refresh->is_begun = false;
}

void halo_refresh(Halo *halo, Table *table, const Comm *comm) {
  halo_refresh_begin(halo, table, comm);
  halo_refresh_end(halo, table);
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
