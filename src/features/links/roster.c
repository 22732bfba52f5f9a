// Sorts agents across the ranks.
#include "features/links/roster.h"

#include "base/random.h"
#include "partition/sparse_exchange.h"

static int by_key(const void *first, const void *second) {
  const RosterEntry *a = first, *b = second;
  return (a->key > b->key) - (a->key < b->key);
}

static void sort_entries(Roster *roster) {
  const RosterEntry *entries = roster->entries.items;
  size_t in_order = 1;
  while (in_order < roster->entries.count && entries[in_order - 1].key < entries[in_order].key) in_order++;
  if (in_order < roster->entries.count)
    qsort(roster->entries.items, roster->entries.count, sizeof *entries, by_key);
}

static size_t count_below(const Roster *roster, uint64_t key) {
  size_t low = 0, high = roster->entries.count;
  while (low < high) {
    size_t middle = low + (high - low) / 2;
    if (roster->entries.items[middle].key < key)
      low = middle + 1;
    else
      high = middle;
  }
  return low;
}

// Finds the key at each rank's first place, a bit at a time.
static void find_first_keys(Roster *roster) {
  size_t ranks = (size_t)roster->comm->size;
  uint64_t *below = NEW(uint64_t, ranks);
  for (uint64_t bit = UINT64_C(1) << 63; bit; bit >>= 1) {
    for (size_t rank = 0; rank < ranks; rank++)
      below[rank] = count_below(roster, roster->first_keys[rank] | bit);
    comm_sum(roster->comm, below, ranks);
    for (size_t rank = 0; rank < ranks; rank++)
      if (below[rank] <= roster->first_places[rank]) roster->first_keys[rank] |= bit;
  }
  free(below);
}

static void deal_out(Roster *roster, Comm *comm) {
  SparseExchange exchange = SPARSE_EXCHANGE_OF(RosterEntry);
  for (size_t i = 0; i < roster->entries.count; i++)
    sparse_send(&exchange, roster_holder(roster, roster->entries.items[i].key, true),
                &roster->entries.items[i]);
  sparse_exchange(&exchange, comm);
  roster->entries.count = 0;
  for (size_t i = 0; i < sparse_count(&exchange); i++)
    LIST_PUSH(roster->entries, *(const RosterEntry *)sparse_record(&exchange, i));
  sparse_free(&exchange);
  sort_entries(roster);
}

Roster roster_make(World *world, TypeSet types, uint64_t salt) {
  const Agents *agents = &world->agents;
  Comm *comm = world->comm;
  uint64_t ranks = (uint64_t)comm->size;
  Roster roster = {.first_places = NEW(uint64_t, ranks), .first_keys = NEW(uint64_t, ranks), .comm = comm};
  for (Row row = 0; row < agents->table.owned; row++) {
    uint64_t id = agents->table.id[row];
    if (types_hold(types, agents->type[row]))
      LIST_PUSH(roster.entries, (RosterEntry){salt ? random_scramble(salt + id) : id, id, row, comm->rank});
  }
  sort_entries(&roster);
  roster.total = comm_total(comm, roster.entries.count);
  for (uint64_t rank = 0, spare = roster.total % ranks; rank < ranks; rank++)
    roster.first_places[rank] = roster.total / ranks * rank + (rank < spare ? rank : spare);
  if (ranks == 1) return roster;
  find_first_keys(&roster);
  deal_out(&roster, comm);
  return roster;
}

void roster_free(Roster *roster) {
  free(roster->entries.items);
  free(roster->first_places);
  free(roster->first_keys);
}

int roster_holder(const Roster *roster, uint64_t wanted, bool is_key) {
  const uint64_t *firsts = is_key ? roster->first_keys : roster->first_places;
  int rank = 0;
  for (int left = roster->comm->size; left > 1; left -= left / 2)
    rank += firsts[rank + left / 2] <= wanted ? left / 2 : 0;
  return rank;
}

const RosterEntry *roster_find(const Roster *roster, uint64_t wanted, bool is_key) {
  const RosterEntry *entries = roster->entries.items;
  size_t count = roster->entries.count;
  if (count == 0) return NULL;
  if (!is_key) return &entries[wanted - roster->first_places[roster->comm->rank]];
  // Ids usually have no gaps.
  uint64_t at = wanted - entries[0].key;
  if (at >= count || entries[at].key != wanted) at = count_below(roster, wanted);
  return at < count && entries[at].key == wanted ? &entries[at] : NULL;
}
