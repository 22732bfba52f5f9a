#include "partition/mail.h"

#include <string.h>

enum { FIRST_TAG = 100 };

typedef struct {
  int rank, count;
  char *bytes;
} Parcel;

typedef LIST(Parcel) Parcels;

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

static Parcels wrap_parcels(const Mail *mail) {
  Parcels parcels = {0};
  LIST_RESERVE(parcels, 1);
  Map parcel_of = {0};
  for (size_t i = 0; i < mail_count(mail); i++) {
    uint32_t at = map_add(&parcel_of, (uint64_t)mail->ranks.items[i] + 1, (uint32_t)parcels.count);
    if (at == parcels.count) LIST_PUSH(parcels, (Parcel){.rank = mail->ranks.items[i]});
    parcels.items[at].count++;
  }
  for (size_t i = 0; i < parcels.count; i++) {
    parcels.items[i].bytes = memory_resize(NULL, (size_t)parcels.items[i].count, mail->size);
    parcels.items[i].count = 0;
  }
  for (size_t i = 0; i < mail_count(mail); i++) {
    Parcel *parcel = &parcels.items[map_find(&parcel_of, (uint64_t)mail->ranks.items[i] + 1)];
    memcpy(parcel->bytes + (size_t)parcel->count++ * mail->size, mail_record(mail, i), mail->size);
  }
  map_free(&parcel_of);
  return parcels;
}

static void receive_one(Parcels *received, const Comm *comm, int tag, MPI_Datatype record, size_t size) {
  int waiting = 0;
  MPI_Status status;
  MPI_Iprobe(MPI_ANY_SOURCE, tag, comm->mpi, &waiting, &status);
  if (!waiting) return;
  Parcel parcel = {.rank = status.MPI_SOURCE};
  MPI_Get_count(&status, record, &parcel.count);
  parcel.bytes = memory_resize(NULL, (size_t)parcel.count, size);
  MPI_Recv(parcel.bytes, parcel.count, record, parcel.rank, tag, comm->mpi, MPI_STATUS_IGNORE);
  LIST_PUSH(*received, parcel);
}

// Hoefler, Siebert and Lumsdaine's non-blocking consensus: a rank enters the barrier once its own sends have
// been matched, so when the barrier ends, all have.
static Parcels exchange(const Parcels *sent, Comm *comm, size_t size) {
  int tag = FIRST_TAG + (int)(comm->deliveries++ % 2);
  MPI_Datatype record; // counting in records keeps a message of over 2 GB within an int
  MPI_Type_contiguous((int)size, MPI_BYTE, &record);
  MPI_Type_commit(&record);
  MPI_Request *sends = NEW(MPI_Request, sent->count), barrier = MPI_REQUEST_NULL;
  for (size_t i = 0; i < sent->count; i++)
    MPI_Issend(sent->items[i].bytes, sent->items[i].count, record, sent->items[i].rank, tag, comm->mpi,
               &sends[i]);
  Parcels received = {0};
  for (int matched = 0, done = 0; !done;) {
    receive_one(&received, comm, tag, record, size);
    if (matched) {
      MPI_Test(&barrier, &done, MPI_STATUS_IGNORE);
      continue;
    }
    MPI_Testall((int)sent->count, sends, &matched, MPI_STATUSES_IGNORE);
    if (matched) MPI_Ibarrier(comm->mpi, &barrier);
  }
  free((void *)sends);
  MPI_Type_free(&record);
  return received;
}

static int by_rank(const void *a, const void *b) {
  return ((const Parcel *)a)->rank - ((const Parcel *)b)->rank;
}

static void parcels_free(Parcels *parcels) {
  for (size_t i = 0; i < parcels->count; i++) free(parcels->items[i].bytes);
  free(parcels->items);
}

void mail_deliver(Mail *mail, Comm *comm) {
  if (comm->size == 1) return;
  Parcels sent = wrap_parcels(mail);
  mail->bytes.count = mail->ranks.count = 0;
  Parcels received = exchange(&sent, comm, mail->size);
  parcels_free(&sent);
  if (received.count > 1) qsort(received.items, received.count, sizeof(Parcel), by_rank);
  for (size_t i = 0; i < received.count; i++) {
    const Parcel *parcel = &received.items[i];
    size_t first = mail_count(mail), count = (size_t)parcel->count;
    LIST_RESIZE(mail->ranks, first + count);
    LIST_RESIZE(mail->bytes, (first + count) * mail->size);
    for (size_t k = 0; k < count; k++) mail->ranks.items[first + k] = parcel->rank;
    memcpy(mail_record(mail, first), parcel->bytes, count * mail->size);
  }
  parcels_free(&received);
}
