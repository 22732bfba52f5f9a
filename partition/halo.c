#include "partition/halo.h"

#include "base/traffic.h"
#include "partition/mail.h"

enum { HALO_TAG = 1 };

static void group_by_rank(Halo *halo, Shipment *copies) {
  size_t count = copies->rows.count;
  LIST_RESIZE(halo->rows, count);
  parcels_plan(&halo->readers, copies->ranks.items, count);
  parcels_fill(&halo->readers, copies->ranks.items, count, copies->rows.items, sizeof(Row), halo->rows.items);
  for (size_t i = 0; i < halo->readers.count; i++) {
    Parcel reader = halo->readers.items[i];
    for (size_t k = 0; k < reader.count; k++) copies->ranks.items[reader.first + k] = reader.rank;
  }
}

void halo_build(Halo *halo, Table *table, Shipment *copies, Comm *comm) {
  group_by_rank(halo, copies);
  Mail mail = {.size = table_record_size(table, COLUMN_SHARED)};
  table_pack(table, COLUMN_SHARED, halo->rows.items, halo->rows.count,
             mail_extend(&mail, copies->ranks.items, halo->rows.count));
  shipment_free(copies);
  mail_deliver(&mail, comm);
  parcels_plan(&halo->owners, mail.ranks.items, mail_count(&mail));
  migration_need_room(table, mail_count(&mail));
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

void halo_swap(const Parcels *to, const void *sent, const Parcels *from, void *received, size_t size,
               const Comm *comm) {
  if (to->count + from->count == 0) return;
  double began = comm_clock();
  MPI_Datatype item;
  MPI_Type_contiguous(comm_count(size), MPI_BYTE, &item);
  MPI_Type_commit(&item);
  MPI_Request *requests = NEW(MPI_Request, to->count + from->count), *next = requests;
  for (size_t i = 0; i < from->count; i++) {
    Parcel peer = from->items[i];
    MPI_Irecv((char *)received + peer.first * size, comm_count(peer.count), item, peer.rank, HALO_TAG,
              comm->mpi, next++);
  }
  for (size_t i = 0; i < to->count; i++) {
    Parcel peer = to->items[i];
    MPI_Isend((const char *)sent + peer.first * size, comm_count(peer.count), item, peer.rank, HALO_TAG,
              comm->mpi, next++);
    traffic_note_message(peer.count * size);
  }
  MPI_Waitall((int)(next - requests), requests, MPI_STATUSES_IGNORE);
  free((void *)requests);
  MPI_Type_free(&item);
  traffic_note_waiting(began);
}

void halo_refresh(Halo *halo, Table *table, const Comm *comm) {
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

int halo_owner(const Halo *halo, Row ghost, Row *ticket) {
  const Parcel *peer = halo->owners.items;
  while (ghost - halo->first_ghost >= peer->first + peer->count) peer++;
  *ticket = ghost - halo->first_ghost - (Row)peer->first;
  return peer->rank;
}

Row halo_redeem(const Halo *halo, int reader, Row ticket) {
  return halo->rows.items[parcels_find(&halo->readers, reader)->first + ticket];
}
