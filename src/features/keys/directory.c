// Finds the groups that span ranks, and merges their partial totals at their homes.
#include "features/keys/directory.h"

#include <string.h>

// It is followed by the keys.
typedef struct {
  uint32_t group, size;
} KeyNotice;

// The low bits of the hash choose a slot, and so must not choose the rank too.
static int home_of(const uint64_t *keys, size_t width, const Comm *comm) {
  return (int)((keys_hash(keys, width) >> 32) * (uint64_t)comm->size >> 32);
}

static SparseExchange send_notices(const KeyNumbering *groups, const uint32_t *sizes, Comm *comm) {
  size_t width = groups->width;
  SparseExchange notices = {.size = sizeof(KeyNotice) + width * sizeof(uint64_t)};
  for (uint32_t group = 1; group <= groups->count; group++) {
    const uint64_t *keys = key_numbering_keys(groups, group);
    KeyNotice *notice = sparse_extend(&notices, &(int){home_of(keys, width, comm)}, 1);
    *notice = (KeyNotice){group, sizes[group]};
    memcpy(notice + 1, keys, width * sizeof *keys);
  }
  sparse_exchange(&notices, comm);
  return notices;
}

// Gives each notice the number of its group among those that came here, and returns how many those are.
static uint32_t number_notices(const SparseExchange *notices, size_t width, uint32_t *numbers) {
  KeyNumbering known = {.width = width};
  key_numbering_clear(&known);
  for (size_t i = 0; i < sparse_count(notices); i++)
    numbers[i] = key_numbering_add(&known, (const uint64_t *)sparse_record(notices, i) + 1);
  key_numbering_free(&known);
  return known.count;
}

// Returns what each rank is to know of its spans.
static SparseExchange enter_notices(KeyDirectory *directory, const SparseExchange *notices, size_t width,
                                    int rank) {
  uint32_t *numbers = NEW(uint32_t, sparse_count(notices)), count = number_notices(notices, width, numbers);
  KeySpan *spans = NEW(KeySpan, count + 1);
  for (size_t i = 0; i < sparse_count(notices); i++) {
    spans[numbers[i]].ranks++;
    spans[numbers[i]].size += (float)((const KeyNotice *)sparse_record(notices, i))->size;
  }
  uint32_t peers = 0;
  for (KeySpan *span = spans; span <= spans + count; span++) {
    if (span->ranks < 2) continue;
    span->at_home = (uint32_t)directory->first_peer.count;
    LIST_PUSH(directory->first_peer, peers += span->ranks);
  }
  LIST_PUSH(directory->first_peer, peers);
  LIST_RESIZE(directory->peers, peers);
  SparseExchange replies = SPARSE_EXCHANGE_OF(KeySpan);
  for (size_t i = 0; i < sparse_count(notices); i++) {
    KeySpan span = spans[numbers[i]];
    if (span.ranks < 2) continue;
    span.home = rank;
    span.group = ((const KeyNotice *)sparse_record(notices, i))->group;
    directory->peers.items[--directory->first_peer.items[span.at_home]] =
        (KeyPeer){notices->ranks.items[i], span.group};
    sparse_send(&replies, notices->ranks.items[i], &span);
  }
  free(numbers);
  free(spans);
  return replies;
}

void key_directory_make(KeyDirectory *directory, const KeyNumbering *groups, const uint32_t *sizes,
                        Comm *comm) {
  free(directory->span_of);
  directory->span_of = NULL;
  directory->first_peer.count = 0;
  SparseExchange notices = send_notices(groups, sizes, comm);
  SparseExchange replies = enter_notices(directory, &notices, groups->width, comm->rank);
  sparse_free(&notices);
  directory->has_spans = sparse_exchange_with_flags(&replies, sparse_count(&replies) > 0, comm) != 0;
  if (directory->has_spans) directory->span_of = NEW(uint32_t, groups->count + 1);
  LIST_RESIZE(directory->spans, sparse_count(&replies));
  for (uint32_t i = 0; directory->span_of && i < sparse_count(&replies); i++) {
    directory->spans.items[i] = *(const KeySpan *)sparse_record(&replies, i);
    directory->span_of[directory->spans.items[i].group] = i + 1;
  }
  sparse_free(&replies);
}

void key_directory_free(KeyDirectory *directory) {
  free(directory->spans.items);
  free(directory->span_of);
  free(directory->first_peer.items);
  free(directory->peers.items);
}

void *key_partials_add(SparseExchange *partials, KeyEntry entry) {
  KeyEntry *record = memset(sparse_extend(partials, &(int){0}, 1), 0, partials->size);
  *record = entry;
  return record + 1;
}

static void address_home(const KeyDirectory *directory, uint32_t *group, int *rank) {
  const KeySpan *span = &directory->spans.items[directory->span_of[*group] - 1];
  *group = span->at_home;
  *rank = span->home;
}

static void send_to_peers(const KeyDirectory *directory, const KeyEntry *total, SparseExchange *totals) {
  const uint32_t *first = directory->first_peer.items + total->group;
  for (const KeyPeer *peer = directory->peers.items + first[0]; peer < directory->peers.items + first[1];
       peer++)
    ((KeyEntry *)memcpy(sparse_extend(totals, &peer->rank, 1), total, totals->size))->group = peer->group;
}

void key_directory_merge(const KeyDirectory *directory, SparseExchange *partials, KeyQueryKind kind,
                         Comm *comm) {
  if (!directory->has_spans) return;
  for (size_t i = 0; i < sparse_count(partials); i++)
    address_home(directory, &key_partial(partials, i)->group, &partials->ranks.items[i]);
  if (!sparse_exchange_with_flags(partials, sparse_count(partials) > 0, comm)) return;
  size_t count = sparse_count(partials);
  KeyEntry *order = NEW(KeyEntry, count);
  for (size_t i = 0; i < count; i++) {
    order[i] = *key_partial(partials, i);
    order[i].item = (uint32_t)i;
  }
  key_entries_sort(order, count);
  SparseExchange totals = key_partials_open(kind);
  for (size_t first = 0, end; first < count; first = end) {
    KeyEntry *total = key_partial(partials, order[first].item);
    for (end = first + 1; end < count && !key_precedes(&order[first], &order[end]); end++)
      key_tally_merge(kind, total + 1, key_partial(partials, order[end].item) + 1);
    send_to_peers(directory, total, &totals);
  }
  free(order);
  sparse_free(partials);
  sparse_exchange(&totals, comm);
  *partials = totals;
}

void key_directory_find_sharers(const KeyDirectory *directory, SparseExchange *sharers, Comm *comm) {
  for (size_t i = 0; i < sparse_count(sharers); i++) {
    KeySharer *sharer = sparse_record(sharers, i);
    sharer->peer.group = sharer->group;
    address_home(directory, &sharer->peer.group, &sharers->ranks.items[i]);
  }
  if (!sparse_exchange_with_flags(sharers, sparse_count(sharers) > 0, comm)) return;
  SparseExchange found = SPARSE_EXCHANGE_OF(KeySharer);
  for (size_t i = 0; i < sparse_count(sharers); i++) {
    const KeySharer *asked = sparse_record(sharers, i);
    const uint32_t *first = directory->first_peer.items + asked->peer.group;
    for (uint32_t k = first[0]; k < first[1]; k++)
      if (directory->peers.items[k].rank != sharers->ranks.items[i])
        sparse_send(&found, sharers->ranks.items[i], &(KeySharer){asked->group, directory->peers.items[k]});
  }
  sparse_free(sharers);
  sparse_exchange(&found, comm);
  *sharers = found;
}
