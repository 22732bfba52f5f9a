#include "partition/mail.h"

#include "base/traffic.h"
#include "partition/parcels.h"

#include <string.h>

enum { FIRST_TAG = 100 };

void *mail_extend(Mail *mail, const int *ranks, size_t count) {
  size_t first = mail_count(mail);
  LIST_RESIZE(mail->ranks, first + count);
  LIST_RESIZE(mail->bytes, (first + count) * mail->size);
  for (size_t i = 0; i < count; i++) mail->ranks.items[first + i] = ranks[i];
  return mail_record(mail, first);
}

void mail_post(Mail *mail, int rank, const void *record) {
  memcpy(mail_extend(mail, &rank, 1), record, mail->size);
}

void mail_free(Mail *mail) {
  free(mail->bytes.items);
  free(mail->ranks.items);
  *mail = (Mail){.size = mail->size};
}

// What has come from other ranks, in the order of its arrival.
typedef struct {
  Parcels parcels;
  LIST(char) bytes;
  size_t count;
} Inbox;

typedef struct {
  const Comm *comm;
  int tag;
  size_t size;
  MPI_Datatype record; // counting in records keeps a message of over 2 GB within an int
} Channel;

static void sort_for_sending(Mail *mail, Parcels *parcels) {
  if (parcels_plan(parcels, mail->ranks.items, mail_count(mail))) return;
  char *sorted = memory_resize(NULL, mail->bytes.count, 1);
  parcels_fill(parcels, mail->ranks.items, mail_count(mail), mail->bytes.items, mail->size, sorted);
  free(mail->bytes.items);
  mail->bytes.items = sorted;
  mail->bytes.capacity = mail->bytes.count;
}

static char *inbox_add(Inbox *inbox, int rank, size_t count, size_t size) {
  size_t first = inbox->count;
  LIST_PUSH(inbox->parcels, (Parcel){rank, first, count});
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
static unsigned exchange(const Mail *mail, const Parcels *sent, Inbox *inbox, unsigned flags, Comm *comm) {
  double began = comm_clock();
  Channel channel = {.comm = comm, .tag = FIRST_TAG + (int)(comm->deliveries++ % 2), .size = mail->size};
  MPI_Type_contiguous(comm_count(mail->size), MPI_BYTE, &channel.record);
  MPI_Type_commit(&channel.record);
  MPI_Request *sends = NEW(MPI_Request, sent->count), barrier = MPI_REQUEST_NULL;
  int send_count = 0;
  for (const Parcel *parcel = sent->items; parcel < sent->items + sent->count; parcel++) {
    if (parcel->rank == comm->rank) continue;
    MPI_Issend(mail_record(mail, parcel->first), comm_count(parcel->count), channel.record, parcel->rank,
               channel.tag, comm->mpi, &sends[send_count++]);
    traffic_note_message(parcel->count * mail->size);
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
  traffic_note_collective(sizeof flags, began);
  return all_flags;
}

// What a rank has sent to itself is in the mail's buffer all along, and only moves along it.
static void take_in(Mail *mail, Parcel own, Inbox *inbox) {
  size_t before = 0, count = inbox->count + own.count;
  for (size_t i = 0; i < inbox->parcels.count; i++)
    if (inbox->parcels.items[i].rank < own.rank) before += inbox->parcels.items[i].count;
  LIST_RESIZE(mail->ranks, count);
  LIST_RESIZE(mail->bytes, count * mail->size);
  memmove(mail_record(mail, before), mail_record(mail, own.first), own.count * mail->size);
  LIST_PUSH(inbox->parcels, own);
  parcels_sort(&inbox->parcels);
  for (size_t i = 0, at = 0; i < inbox->parcels.count; i++) {
    Parcel parcel = inbox->parcels.items[i];
    if (parcel.rank != own.rank)
      memcpy(mail_record(mail, at), inbox->bytes.items + parcel.first * mail->size,
             parcel.count * mail->size);
    for (size_t k = 0; k < parcel.count; k++) mail->ranks.items[at++] = parcel.rank;
  }
}

unsigned mail_deliver_with_flags(Mail *mail, unsigned flags, Comm *comm) {
  if (comm->size == 1) return flags;
  Parcels sent = {0};
  Inbox inbox = {0};
  LIST_RESERVE(inbox.bytes, 1);
  sort_for_sending(mail, &sent);
  flags = exchange(mail, &sent, &inbox, flags, comm);
  Parcel own = {.rank = comm->rank};
  for (size_t i = 0; i < sent.count; i++)
    if (sent.items[i].rank == comm->rank) own = sent.items[i];
  take_in(mail, own, &inbox);
  free(sent.items);
  free(inbox.parcels.items);
  free(inbox.bytes.items);
  return flags;
}

void mail_deliver(Mail *mail, Comm *comm) {
  mail_deliver_with_flags(mail, 0, comm);
}

void mail_broadcast(Mail *mail, const Comm *comm) {
  uint64_t count = mail_count(mail);
  comm_broadcast(comm, &count, sizeof count, 0);
  LIST_RESIZE(mail->ranks, count);
  LIST_RESIZE(mail->bytes, count * mail->size);
  memset(mail->ranks.items, 0, count * sizeof(int));
  if (count > 0) comm_broadcast(comm, mail->bytes.items, count * mail->size, 0);
}
