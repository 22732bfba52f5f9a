// Sends records to ranks that do not expect them, without an all-to-all.
#include "partition/sparse_exchange.h"

#include "base/comm_counts.h"
#include "partition/segments.h"

#include <assert.h>
#include <string.h>

enum { FIRST_TAG = 100 };

void *sparse_extend(SparseExchange *exchange, const int *ranks, size_t count) {
  size_t first = sparse_count(exchange);
  LIST_RESIZE(exchange->ranks, first + count);
  LIST_RESIZE(exchange->bytes, (first + count) * exchange->size);
  for (size_t i = 0; i < count; i++) exchange->ranks.items[first + i] = ranks[i];
  return sparse_record(exchange, first);
}

void sparse_send(SparseExchange *exchange, int rank, const void *record) {
  memcpy(sparse_extend(exchange, &rank, 1), record, exchange->size);
}

void sparse_free(SparseExchange *exchange) {
  free(exchange->bytes.items);
  free(exchange->ranks.items);
  *exchange = (SparseExchange){.size = exchange->size};
}

// What has come from other ranks, in the order of its arrival.
typedef struct {
  Segments segments;
  LIST(char) bytes;
  size_t count;
} Inbox;

typedef struct {
  const Comm *comm;
  int tag;
  size_t size;
  MPI_Datatype record; // counting in records keeps a message of over 2 GB within an int
} Channel;

static void sort_for_sending(SparseExchange *exchange, Segments *segments) {
  if (segments_plan(segments, exchange->ranks.items, sparse_count(exchange))) return;
  char *sorted = memory_resize(NULL, exchange->bytes.count, 1);
  segments_fill(segments, exchange->ranks.items, sparse_count(exchange), exchange->bytes.items,
                exchange->size, sorted);
  free(exchange->bytes.items);
  exchange->bytes.items = sorted;
  exchange->bytes.capacity = exchange->bytes.count;
}

static char *inbox_add(Inbox *inbox, int rank, size_t count, size_t size) {
  size_t first = inbox->count;
  LIST_PUSH(inbox->segments, (Segment){rank, first, count});
  inbox->count += count;
  LIST_RESIZE(inbox->bytes, inbox->count * size);
  return inbox->bytes.items + first * size;
}

static void receive_one(Inbox *inbox, const Channel *channel) {
  int waiting = 0, count = 0;
  MPI_Status status;
  MPI_Iprobe(MPI_ANY_SOURCE, channel->tag, channel->comm->mpi, &waiting, &status);
  if (!waiting) return;
  MPI_Get_count(&status, channel->record, &count);
  MPI_Recv(inbox_add(inbox, status.MPI_SOURCE, (size_t)count, channel->size), count, channel->record,
           status.MPI_SOURCE, channel->tag, channel->comm->mpi, MPI_STATUS_IGNORE);
}

// Hoefler, Siebert and Lumsdaine's non-blocking consensus: a rank enters the barrier once its own sends have
// been matched, so when the barrier ends, all have. Here the barrier is the reduction of the flags.
static unsigned run_round(const SparseExchange *exchange, const Segments *sent, Inbox *inbox, unsigned flags,
                          Comm *comm) {
  double began = comm_clock();
  Channel channel = {.comm = comm, .tag = FIRST_TAG + (int)(comm->deliveries++ % 2), .size = exchange->size};
  MPI_Type_contiguous(comm_count(exchange->size), MPI_BYTE, &channel.record);
  MPI_Type_commit(&channel.record);
  MPI_Request *sends = NEW(MPI_Request, sent->count), barrier = MPI_REQUEST_NULL;
  int send_count = 0;
  for (const Segment *segment = sent->items; segment < sent->items + sent->count; segment++) {
    if (segment->rank == comm->rank) continue;
    MPI_Issend(sparse_record(exchange, segment->first), comm_count(segment->count), channel.record,
               segment->rank, channel.tag, comm->mpi, &sends[send_count++]);
    comm_counts_note_message(segment->count * exchange->size);
  }
  for (int matched = 0; !matched; MPI_Testall(send_count, sends, &matched, MPI_STATUSES_IGNORE))
    receive_one(inbox, &channel);
  unsigned all_flags = 0;
  MPI_Iallreduce(&flags, &all_flags, 1, MPI_UNSIGNED, MPI_BOR, comm->mpi, &barrier);
  for (int done = 0; !done; MPI_Request_get_status(barrier, &done, MPI_STATUS_IGNORE))
    receive_one(inbox, &channel);
  MPI_Wait(&barrier, MPI_STATUS_IGNORE);
  free((void *)sends);
  MPI_Type_free(&channel.record);
  comm_counts_note_collective(sizeof flags, began);
  return all_flags;
}

// What a rank has sent to itself is in the exchange's buffer all along, and only moves along it.
static void take_in(SparseExchange *exchange, Segment own, Inbox *inbox) {
  size_t before = 0, count = inbox->count + own.count;
  for (size_t i = 0; i < inbox->segments.count; i++)
    if (inbox->segments.items[i].rank < own.rank) before += inbox->segments.items[i].count;
  LIST_RESIZE(exchange->ranks, count);
  LIST_RESIZE(exchange->bytes, count * exchange->size);
  memmove(sparse_record(exchange, before), sparse_record(exchange, own.first), own.count * exchange->size);
  LIST_PUSH(inbox->segments, own);
  segments_sort(&inbox->segments);
  for (size_t i = 0, at = 0; i < inbox->segments.count; i++) {
    Segment segment = inbox->segments.items[i];
    if (segment.rank != own.rank)
      memcpy(sparse_record(exchange, at), inbox->bytes.items + segment.first * exchange->size,
             segment.count * exchange->size);
    for (size_t k = 0; k < segment.count; k++) exchange->ranks.items[at++] = segment.rank;
  }
}

unsigned sparse_exchange_with_flags(SparseExchange *exchange, unsigned flags, Comm *comm) {
  assert(exchange->bytes.count == sparse_count(exchange) * exchange->size);
  if (comm->size == 1) return flags;
  Segments sent = {0};
  Inbox inbox = {0};
  LIST_RESERVE(inbox.bytes, 1);
  sort_for_sending(exchange, &sent);
  flags = run_round(exchange, &sent, &inbox, flags, comm);
  Segment own = {.rank = comm->rank};
  for (size_t i = 0; i < sent.count; i++)
    if (sent.items[i].rank == comm->rank) own = sent.items[i];
  take_in(exchange, own, &inbox);
  free(sent.items);
  free(inbox.segments.items);
  free(inbox.bytes.items);
  return flags;
}

void sparse_exchange(SparseExchange *exchange, Comm *comm) {
  sparse_exchange_with_flags(exchange, 0, comm);
}

void sparse_broadcast(SparseExchange *exchange, const Comm *comm) {
  uint64_t count = sparse_count(exchange);
  comm_broadcast(comm, &count, sizeof count, 0);
  LIST_RESIZE(exchange->ranks, count);
  LIST_RESIZE(exchange->bytes, count * exchange->size);
  memset(exchange->ranks.items, 0, count * sizeof(int));
  if (count > 0) comm_broadcast(comm, exchange->bytes.items, count * exchange->size, 0);
}
