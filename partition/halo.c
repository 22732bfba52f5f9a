// Makes the ghosts of a table, and exchanges values between ghosts and their owners.
#include "partition/halo.h"

#include "base/comm_counts.h"
#include "partition/deltas.h"
#include "partition/sparse_exchange.h"

#include <assert.h>
#include <limits.h>

enum { SWAP_TAG = 1, REFRESH_TAG = 2 };

// A first message goes as whole records of a sparse exchange, and starts with its number of rows.
enum { RECORD_WORDS = 8 };

static void group_by_rank(Halo *halo, const SendList *copies) {
  size_t count = copies->rows.count;
  LIST_RESIZE(halo->rows, count);
  segments_plan(&halo->readers, copies->ranks.items, count);
  segments_fill(&halo->readers, copies->ranks.items, count, copies->rows.items, sizeof(Row),
                halo->rows.items);
}

static size_t fresh_series(const Table *table, const Segments *peers) {
  size_t series = 0;
  for (size_t i = 0; i < peers->count; i++)
    series += delta_series(table, COLUMN_FRESH, peers->items[i].count);
  return series;
}

static size_t most_words(const Table *table, const Segments *peers) {
  size_t words = 0;
  for (size_t i = 0; i < peers->count; i++)
    words += delta_most_words(table, COLUMN_FRESH, peers->items[i].count);
  return words;
}

// Also moves `history` on to the next peer's.
static DeltaRows rows_of(const Table *table, Segment peer, bool is_first, DeltaHistory **history) {
  DeltaRows coded = {peer.count, is_first, *history};
  *history += delta_series(table, COLUMN_FRESH, peer.count);
  return coded;
}

static void post_ghosts(Halo *halo, const Table *table, SparseExchange *exchange) {
  LIST_RESIZE(halo->refresh.sent, fresh_series(table, &halo->readers));
  DeltaHistory *history = halo->refresh.sent.items;
  for (size_t i = 0; i < halo->readers.count; i++) {
    Segment reader = halo->readers.items[i];
    LIST_RESERVE(exchange->bytes,
                 exchange->bytes.count + exchange->size +
                     delta_most_words(table, COLUMN_SHARED, reader.count) * sizeof(uint32_t));
    uint32_t *message = sparse_record(exchange, sparse_count(exchange));
    message[0] = (uint32_t)reader.count;
    size_t words = 1 + KERNEL_CALL(delta_encode, table, halo->rows.items + reader.first,
                                   rows_of(table, reader, true, &history), message + 1);
    while (words % RECORD_WORDS) message[words++] = 0;
    for (size_t record = 0; record < words / RECORD_WORDS; record++) LIST_PUSH(exchange->ranks, reader.rank);
    exchange->bytes.count += words * sizeof(uint32_t);
  }
}

static void take_ghosts(Halo *halo, Table *table, SparseExchange *exchange) {
  LIST_RESERVE(exchange->bytes, exchange->bytes.count + DELTA_PADDING * sizeof(uint32_t));
  Segments messages = {0};
  segments_plan(&messages, exchange->ranks.items, sparse_count(exchange));
  LIST_RESERVE(halo->owners, messages.count);
  size_t count = halo->owners.count = 0;
  for (size_t i = 0; i < messages.count; i++) {
    const uint32_t *message = sparse_record(exchange, messages.items[i].first);
    LIST_PUSH(halo->owners, (Segment){messages.items[i].rank, count, message[0]});
    count += message[0];
  }
  migration_need_room(table, count);
  halo->first_ghost = table->count = table->owned;
  halo->ghost_count = (Row)count;
  table_resize(table, table->owned + count);
  LIST_RESIZE(halo->refresh.received, fresh_series(table, &halo->owners));
  DeltaHistory *history = halo->refresh.received.items;
  for (size_t i = 0; i < messages.count; i++) {
    Segment owner = halo->owners.items[i];
    const uint32_t *message = sparse_record(exchange, messages.items[i].first);
    KERNEL_CALL(delta_decode, table, table->owned + (Row)owner.first, rows_of(table, owner, true, &history),
                message + 1);
  }
  free(messages.items);
}

void halo_build(Halo *halo, Table *table, SendList *copies, Comm *comm) {
  assert(!halo->refresh.is_begun);
  assert(halo->added_readers + halo->added_owners == 0);
  halo->builds++;
  group_by_rank(halo, copies);
  send_list_free(copies);
  SparseExchange exchange = {.size = RECORD_WORDS * sizeof(uint32_t)};
  post_ghosts(halo, table, &exchange);
  sparse_exchange(&exchange, comm);
  take_ghosts(halo, table, &exchange);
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
  free(halo->refresh.sent.items);
  free(halo->refresh.received.items);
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

static void post_receive(void *items, size_t count, size_t size, int rank, int tag, const Comm *comm,
                         MpiRequests *requests) {
  int length = 0;
  MPI_Datatype type = type_for(count, size, &length);
  MPI_Irecv(items, length, type, rank, tag, comm->mpi, next_request(requests));
  release_type(type);
}

static void post_send(const void *items, size_t count, size_t size, int rank, int tag, const Comm *comm,
                      MpiRequests *requests) {
  int length = 0;
  MPI_Datatype type = type_for(count, size, &length);
  MPI_Isend(items, length, type, rank, tag, comm->mpi, next_request(requests));
  release_type(type);
  comm_counts_note_message(count * size);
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
  for (size_t i = 0; i < from->count; i++) {
    Segment peer = from->items[i];
    post_receive((char *)received + peer.first * size, peer.count, size, peer.rank, SWAP_TAG, comm,
                 &requests);
  }
  for (size_t i = 0; i < to->count; i++) {
    Segment peer = to->items[i];
    post_send((const char *)sent + peer.first * size, peer.count, size, peer.rank, SWAP_TAG, comm, &requests);
  }
  wait_for(&requests);
  free((void *)requests.items);
}

// Each message that is to come has room for the longest that it can be.
static void expect_refresh(Halo *halo, const Table *table, const Comm *comm) {
  Refresh *refresh = &halo->refresh;
  LIST_RESERVE(refresh->incoming, most_words(table, &halo->owners));
  uint32_t *message = refresh->incoming.items;
  for (size_t i = 0; i < halo->owners.count; i++) {
    Segment owner = halo->owners.items[i];
    size_t words = delta_most_words(table, COLUMN_FRESH, owner.count);
    post_receive(message, words, sizeof *message, owner.rank, REFRESH_TAG, comm, &refresh->requests);
    message += words;
  }
}

void halo_refresh_begin(Halo *halo, const Table *table, const Comm *comm) {
  Refresh *refresh = &halo->refresh;
  assert(!refresh->is_begun);
  assert(refresh->sent.count == fresh_series(table, &halo->readers) &&
         refresh->received.count == fresh_series(table, &halo->owners));
  expect_refresh(halo, table, comm);
  LIST_RESERVE(refresh->outgoing, most_words(table, &halo->readers));
  uint32_t *message = refresh->outgoing.items;
  DeltaHistory *history = refresh->sent.items;
  for (size_t i = 0; i < halo->readers.count; i++) {
    Segment reader = halo->readers.items[i];
    size_t words = KERNEL_CALL(delta_encode, table, halo->rows.items + reader.first,
                               rows_of(table, reader, false, &history), message);
    post_send(message, words, sizeof *message, reader.rank, REFRESH_TAG, comm, &refresh->requests);
    message += words;
  }
  refresh->is_begun = true;
}

void halo_refresh_progress(Halo *halo) {
  MpiRequests *requests = &halo->refresh.requests;
  int done = 0;
  if (requests->count > 0) MPI_Testall((int)requests->count, requests->items, &done, MPI_STATUSES_IGNORE);
  if (done) requests->count = 0;
}

void halo_refresh_discard(Halo *halo) {
  assert(halo->refresh.is_begun);
  wait_for(&halo->refresh.requests);
  halo->refresh.is_begun = false;
}

void halo_refresh_end(Halo *halo, Table *table) {
  Refresh *refresh = &halo->refresh;
  assert(halo->ghost_count == 0 || halo->first_ghost == table->owned);
  halo_refresh_discard(halo);
  const uint32_t *message = refresh->incoming.items;
  DeltaHistory *history = refresh->received.items;
  for (size_t i = 0; i < halo->owners.count; i++) {
    Segment owner = halo->owners.items[i];
    KERNEL_CALL(delta_decode, table, halo->first_ghost + (Row)owner.first,
                rows_of(table, owner, false, &history), message);
    message += delta_most_words(table, COLUMN_FRESH, owner.count);
  }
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
  for (const Segment *earlier = halo->owners.items; halo->added_owners > 0 && earlier < peer; earlier++)
    if (earlier->rank == peer->rank) *remote_index += (Row)earlier->count;
  return peer->rank;
}

// In an extended halo a rank may have several segments, and a remote index counts through them all.
static size_t place_in(const Segments *segments, size_t added, int rank, size_t index) {
  const Segment *segment = added > 0 ? segments->items : segments_find(segments, rank);
  for (; segment->rank != rank || index >= segment->count; segment++) {
    assert(segment + 1 < segments->items + segments->count);
    if (segment->rank == rank) index -= segment->count;
  }
  return segment->first + index;
}

Row halo_owned_row(const Halo *halo, int reader, Row remote_index) {
  return halo->rows.items[place_in(&halo->readers, halo->added_readers, reader, remote_index)];
}

Row halo_ghost_row(const Halo *halo, int owner, Row remote_index) {
  return halo->first_ghost + (Row)place_in(&halo->owners, halo->added_owners, owner, remote_index);
}
