// Sparse delivery: records go to ranks that do not know they are coming.
#pragma once

#include "base/comm.h"
#include "base/map.h"
#include "base/memory.h"

// Start with {.size = ...}.
typedef struct {
  size_t size; // of a record
  LIST(char) bytes;
  LIST(int) ranks; // one for each record: its destination or, after delivery, its source
} Mail;

#define MAIL_OF(type) ((Mail){.size = sizeof(type)})

static inline size_t mail_count(const Mail *mail) {
  return mail->ranks.count;
}
static inline void *mail_record(const Mail *mail, size_t index) {
  return mail->bytes.items + index * mail->size;
}
// The rank that gathers everything with this key.
static inline int mail_home(const Comm *comm, uint64_t key) {
  return (int)((uint64_t)map_hash(key * UINT64_C(0xd6e8feb86659fd93)) * (uint64_t)comm->size >> 32);
}

// Adds a copy of `record`.
void mail_post(Mail *mail, int rank, const void *record);
// Adds `count` records for the caller to fill in, and returns the first.
void *mail_extend(Mail *mail, const int *ranks, size_t count);
// Keeps no more than the first `count`.
static inline void mail_cut(Mail *mail, size_t count) {
  if (count < mail->ranks.count) mail->ranks.count = count;
  mail->bytes.count = mail->ranks.count * mail->size;
}
// Collective. Replaces the records by those sent here: by source rank, and then in the order posted.
void mail_deliver(Mail *mail, Comm *comm);
// The same, and returns the union of all ranks' flags, which costs nothing more.
unsigned mail_deliver_with_flags(Mail *mail, unsigned flags, Comm *comm);
// Collective. Every rank is left with the records of rank 0.
void mail_broadcast(Mail *mail, const Comm *comm);
void mail_free(Mail *mail);
