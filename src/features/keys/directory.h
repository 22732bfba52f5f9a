// The groups that have members on several ranks. Each has a home, chosen by a hash of its keys, which knows
// those ranks. Every call here is collective, unless it says otherwise.
#pragma once

#include "features/keys/entries.h"
#include "features/keys/numbering.h"
#include "features/keys/tally.h"
#include "partition/sparse_exchange.h"

// One of this rank's groups that others have too.
typedef struct {
  uint32_t group, at_home; // its numbers here and there
  int home;
  uint32_t ranks;
  float size; // when it was entered. No result depends on that
} KeySpan;

// A rank that has a group, and its number for it.
typedef struct {
  int rank;
  uint32_t group;
} KeyPeer;

// All zeros is one without groups.
typedef struct {
  bool has_spans; // on any rank
  LIST(KeySpan) spans;
  uint32_t *span_of; // by group: its index + 1, or 0. NULL if no rank has spans
  // Of the groups that have their home here.
  LIST(uint32_t) first_peer;
  LIST(KeyPeer) peers;
} KeyDirectory;

// Replaces the contents. `sizes` is by group.
void key_directory_make(KeyDirectory *directory, const KeyNumbering *groups, const uint32_t *sizes,
                        Comm *comm);
void key_directory_free(KeyDirectory *directory); // not collective

static inline const KeySpan *key_span(const KeyDirectory *directory, uint32_t group) {
  return directory->span_of && directory->span_of[group]
             ? &directory->spans.items[directory->span_of[group] - 1]
             : NULL;
}

// Partial totals: each record is a KeyEntry, and then a tally. These four are not collective.
static inline SparseExchange key_partials_open(KeyQueryKind kind) {
  return (SparseExchange){.size = sizeof(KeyEntry) + key_tally_size(kind)};
}
static inline KeyEntry *key_partial(const SparseExchange *partials, size_t index) {
  return sparse_record(partials, index);
}
static inline double key_partial_count(const KeyEntry *partial) {
  return *(const double *)(partial + 1);
}
// Returns its tally, which is empty.
void *key_partials_add(SparseExchange *partials, KeyEntry entry);
// Replaces partial totals of spans by the totals over all ranks, for each span of this rank that has any.
// Those of a group come together, in order.
void key_directory_merge(const KeyDirectory *directory, SparseExchange *partials, KeyQueryKind kind,
                         Comm *comm);

// Lists of the other ranks that have each of some spans.
typedef struct {
  uint32_t group;
  KeyPeer peer;
} KeySharer;

// Takes records of KeySharer that have only their groups, and replaces each by one for each other rank.
void key_directory_find_sharers(const KeyDirectory *directory, SparseExchange *sharers, Comm *comm);
