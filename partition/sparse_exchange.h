// A sparse exchange: records go to ranks that do not know they are coming.
#pragma once

#include "base/comm.h"
#include "base/map.h"
#include "base/memory.h"

// Start with {.size = ...}.
typedef struct {
  size_t size; // of a record
  LIST(char) bytes;
  LIST(int) ranks; // one for each record: its destination or, after delivery, its source
} SparseExchange;

#define SPARSE_EXCHANGE_OF(type) ((SparseExchange){.size = sizeof(type)})

static inline size_t sparse_count(const SparseExchange *exchange) {
  return exchange->ranks.count;
}
static inline void *sparse_record(const SparseExchange *exchange, size_t index) {
  return exchange->bytes.items + index * exchange->size;
}
// The rank that gathers everything with this key.
static inline int sparse_home_rank(const Comm *comm, uint64_t key) {
  return (int)((uint64_t)map_hash(key * UINT64_C(0xd6e8feb86659fd93)) * (uint64_t)comm->size >> 32);
}

// Adds a copy of `record`.
void sparse_send(SparseExchange *exchange, int rank, const void *record);
// Adds `count` records for the caller to fill in, and returns the first.
void *sparse_extend(SparseExchange *exchange, const int *ranks, size_t count);
// Keeps no more than the first `count`.
static inline void sparse_truncate(SparseExchange *exchange, size_t count) {
  if (count < exchange->ranks.count) exchange->ranks.count = count;
  exchange->bytes.count = exchange->ranks.count * exchange->size;
}
// Collective. Replaces the records by those sent here: by source rank, and then in the order sent.
void sparse_exchange(SparseExchange *exchange, Comm *comm);
// The same, and returns the union of all ranks' flags, which costs nothing more.
unsigned sparse_exchange_with_flags(SparseExchange *exchange, unsigned flags, Comm *comm);
// Collective. Every rank is left with the records of rank 0.
void sparse_broadcast(SparseExchange *exchange, const Comm *comm);
void sparse_free(SparseExchange *exchange);
