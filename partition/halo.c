#include "partition/halo.h"

#include "partition/mail.h"

enum { HALO_TAG = 1 };

// The ranks must be grouped.
static void find_runs(Peers *peers, const int *ranks, size_t count) {
  peers->count = 0;
  for (size_t i = 0; i < count; i++) {
    if (i == 0 || ranks[i] != ranks[i - 1]) LIST_PUSH(*peers, (Peer){ranks[i], (Row)i, 0});
    peers->items[peers->count - 1].count++;
  }
}

static void group_by_rank(Halo *halo, Shipment *copies, int rank_count) {
  Row *next = NEW(Row, (size_t)rank_count + 1);
  size_t count = copies->rows.count;
  for (size_t i = 0; i < count; i++) next[copies->ranks.items[i] + 1]++;
  for (int rank = 0; rank < rank_count; rank++) next[rank + 1] += next[rank];
  LIST_RESIZE(halo->rows, count);
  for (size_t i = 0; i < count; i++) halo->rows.items[next[copies->ranks.items[i]]++] = copies->rows.items[i];
  for (size_t i = 0, rank = 0; i < count; i++) {
    while (i >= next[rank]) rank++;
    copies->ranks.items[i] = (int)rank;
  }
  free(next);
}

void halo_build(Halo *halo, Table *table, Shipment *copies, Comm *comm) {
  group_by_rank(halo, copies, comm->size);
  find_runs(&halo->readers, copies->ranks.items, halo->rows.count);
  Mail mail = {.size = table_record_size(table, COLUMN_SHARED)};
  table_pack(table, COLUMN_SHARED, halo->rows.items, halo->rows.count,
             mail_extend(&mail, copies->ranks.items, halo->rows.count));
  shipment_free(copies);
  mail_deliver(&mail, comm);
  find_runs(&halo->owners, mail.ranks.items, mail_count(&mail));
  halo->first_ghost = table->count = table->owned;
  halo->ghost_count = (Row)mail_count(&mail);
  table_resize(table, table->owned + mail_count(&mail));
  table_unpack(table, COLUMN_SHARED, table->owned, mail_count(&mail), mail.bytes.items);
  mail_free(&mail);
}

void halo_free(Halo *halo) {
  free(halo->readers.items);
  free(halo->owners.items);
  free(halo->rows.items);
  free(halo->outgoing.items);
  free(halo->incoming.items);
}

static void swap_items(const Peers *to, const char *sent, const Peers *from, char *received, size_t size,
                       const Comm *comm) {
  if (to->count + from->count == 0) return;
  MPI_Datatype item;
  MPI_Type_contiguous((int)size, MPI_BYTE, &item);
  MPI_Type_commit(&item);
  MPI_Request *requests = NEW(MPI_Request, to->count + from->count), *next = requests;
  for (size_t i = 0; i < from->count; i++) {
    Peer peer = from->items[i];
    MPI_Irecv(received + peer.first * size, (int)peer.count, item, peer.rank, HALO_TAG, comm->mpi, next++);
  }
  for (size_t i = 0; i < to->count; i++) {
    Peer peer = to->items[i];
    MPI_Isend(sent + peer.first * size, (int)peer.count, item, peer.rank, HALO_TAG, comm->mpi, next++);
  }
  MPI_Waitall((int)(next - requests), requests, MPI_STATUSES_IGNORE);
  free((void *)requests);
  MPI_Type_free(&item);
}

void halo_refresh(Halo *halo, Table *table, const Comm *comm) {
  size_t size = table_record_size(table, COLUMN_FRESH);
  LIST_RESERVE(halo->outgoing, halo->rows.count * size);
  LIST_RESERVE(halo->incoming, halo->ghost_count * size);
  table_pack(table, COLUMN_FRESH, halo->rows.items, halo->rows.count, halo->outgoing.items);
  swap_items(&halo->readers, halo->outgoing.items, &halo->owners, halo->incoming.items, size, comm);
  table_unpack(table, COLUMN_FRESH, halo->first_ghost, halo->ghost_count, halo->incoming.items);
}

void halo_forward(Halo *halo, void *values, size_t size, const Comm *comm) {
  LIST_RESERVE(halo->outgoing, halo->rows.count * size);
  rows_gather(halo->outgoing.items, size, values, size, halo->rows.items, halo->rows.count);
  swap_items(&halo->readers, halo->outgoing.items, &halo->owners, (char *)values + halo->first_ghost * size,
             size, comm);
}

const void *halo_reverse(Halo *halo, const void *values, size_t size, const Comm *comm) {
  LIST_RESERVE(halo->incoming, halo->rows.count * size);
  swap_items(&halo->owners, (const char *)values + halo->first_ghost * size, &halo->readers,
             halo->incoming.items, size, comm);
  return halo->incoming.items;
}

int halo_owner(const Halo *halo, Row ghost, Row *ticket) {
  const Peer *peer = halo->owners.items;
  while (ghost - halo->first_ghost >= peer->first + peer->count) peer++;
  *ticket = ghost - halo->first_ghost - peer->first;
  return peer->rank;
}

Row halo_redeem(const Halo *halo, int reader, Row ticket) {
  const Peer *peer = halo->readers.items;
  while (peer->rank != reader) peer++;
  return halo->rows.items[peer->first + ticket];
}
