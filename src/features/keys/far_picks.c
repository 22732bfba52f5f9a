// Draws from groups whose candidates are many, and on several ranks. Their order is cut into strata, each of
// which one rank sorts. An asker knows only the sizes of the strata, and asks that rank for the place it
// drew.
#include "features/keys/picks.h"

#include <string.h>

// A level is halved until its strata are this small, or this many for each rank.
enum { STRATUM_SIZE = 256, STRATA_PER_RANK = 16 };

// The strata of this rank's groups. An entry's tie is the least hash that its stratum may hold.
typedef struct {
  KeyEntries entries;
  LIST(uint64_t) ends; // how many of its group's candidates are in each, and in those before it
  Range *ranges;       // by group
} KeyStrata;

// A candidate, or a request for one, at the rank of its stratum. All ranks give that the same entry's group
// and level. The item is the sender's row, and the tie is the hash of its id.
typedef struct {
  KeyEntry entry;
  uint32_t place; // that a request asks for
  bool skips_asker;
} KeyTicket;

// Who has drawn whom, on its way to the partner's rank and then to the asker's.
typedef struct {
  int asker_rank;
  Row asker, partner; // the second is at last a remote index
} KeyMatch;

static uint64_t stratum_mask(double candidates, int ranks) {
  uint64_t mask = 0;
  for (int strata = 1; candidates > (double)STRATUM_SIZE * strata && strata < STRATA_PER_RANK * ranks;
       strata *= 2)
    mask = mask >> 1 | UINT64_C(1) << 63;
  return mask;
}

// Takes each group's candidates out of its chain, and counts them by stratum.
static SparseExchange list_candidates(KeyPicks *picks, const KeyInputs *inputs, const SparseExchange *counts,
                                      const World *world, KeyEntries *candidates) {
  SparseExchange sizes = key_partials_open(KEY_QUERY_COUNT);
  for (size_t i = 0; i < sparse_count(counts); i++) {
    uint32_t group = key_partial(counts, i)->group;
    uint64_t mask = stratum_mask(key_partial_count(key_partial(counts, i)), world->comm->size);
    size_t first = candidates->count;
    for (uint32_t link = picks->chains.items[group].first; link; link = picks->links.items[link - 1].next) {
      LIST_PUSH(*candidates, key_entry_of(inputs, world, group, picks->links.items[link - 1].row));
      candidates->items[candidates->count - 1].tie &= mask;
    }
    picks->chains.items[group].sorted = KEYS_DRAWN_AFAR;
    LIST_PUSH(picks->used, group);
    if (candidates->count == first) continue;
    key_entries_sort(candidates->items + first, candidates->count - first);
    double *size = NULL;
    for (const KeyEntry *entry = candidates->items + first; entry < candidates->items + candidates->count;
         entry++) {
      if (!size || key_precedes(entry - 1, entry)) size = key_partials_add(&sizes, *entry);
      ++*size;
    }
  }
  return sizes;
}

static KeyStrata merge_strata(const KeyInputs *inputs, SparseExchange *sizes, const World *world,
                              Error *error) {
  KeyStrata strata = {.ranges = NEW(Range, key_index_groups(inputs->index))};
  key_directory_merge(&inputs->index->directory, sizes, KEY_QUERY_COUNT, world->comm);
  LIST_RESIZE(strata.entries, sparse_count(sizes));
  LIST_RESIZE(strata.ends, sparse_count(sizes));
  for (size_t i = 0, levels = 0; i < sparse_count(sizes); i++) {
    const KeyEntry *stratum = key_partial(sizes, i);
    Range *range = &strata.ranges[stratum->group];
    if (range->count++ == 0) range->begin = i;
    levels = range->count == 1 ? 1 : levels + (stratum->level != strata.entries.items[i - 1].level);
    keys_check_levels(inputs, world, levels, error);
    strata.entries.items[i] = *stratum;
    strata.ends.items[i] =
        (uint64_t)key_partial_count(stratum) + (range->count > 1 ? strata.ends.items[i - 1] : 0);
  }
  sparse_free(sizes);
  return strata;
}

// Among those of its group.
static size_t stratum_holding(const KeyStrata *strata, KeyEntry candidate) {
  Range range = strata->ranges[candidate.group];
  const KeyEntry *entries = strata->entries.items + range.begin;
  size_t before = key_entries_before(entries, range.count, candidate);
  return before - (before == range.count || key_precedes(&candidate, &entries[before]));
}

static size_t stratum_with_place(const uint64_t *ends, size_t count, uint64_t place) {
  size_t low = 0;
  for (size_t half; (half = count / 2) > 0; count -= half) low += ends[low + half - 1] <= place ? half : 0;
  return low;
}

static void send_ticket(SparseExchange *tickets, const KeySpan *span, size_t stratum, KeyTicket ticket,
                        int ranks) {
  ticket.entry.group = span->at_home;
  ticket.entry.level = (uint64_t)span->home << 32 | stratum;
  sparse_send(tickets, (int)(((size_t)span->home + stratum) % (size_t)ranks), &ticket);
}

static void send_candidates(const KeyInputs *inputs, const KeyStrata *strata, const KeyEntries *candidates,
                            const World *world, SparseExchange *tickets) {
  for (size_t i = 0, stratum = 0; i < candidates->count; i++) {
    const KeyEntry *entry = &candidates->items[i];
    if (i == 0 || entry[-1].group != entry->group || key_precedes(entry - 1, entry))
      stratum = stratum_holding(strata, *entry);
    send_ticket(tickets, key_span(&inputs->index->directory, entry->group), stratum,
                (KeyTicket){.entry = key_entry_of(inputs, world, entry->group, entry->item)},
                world->comm->size);
  }
}

static void send_request(const KeyPicks *picks, const KeyInputs *inputs, const KeyStrata *strata,
                         const World *world, Row asker, double threshold, SparseExchange *requests) {
  uint32_t group = inputs->index->group_of.items[asker];
  Range range = strata->ranges[group];
  const uint64_t *ends = strata->ends.items + range.begin;
  size_t sides[] = {range.count, range.count, range.count};
  if (inputs->level) key_entries_divide(strata->entries.items + range.begin, range.count, threshold, sides);
  uint64_t side_ends[LEVEL_SIDES];
  for (int side = 0; side < LEVEL_SIDES; side++)
    side_ends[side] = sides[side] > 0 ? ends[sides[side] - 1] : 0;
  uint64_t place = key_picks_draw(picks, inputs, world, asker, threshold, side_ends);
  if (place == NO_PLACE) return;
  KeyTicket request = {.entry = {.item = asker}};
  size_t own = SIZE_MAX;
  if (inputs->candidates->is_among.items[asker]) {
    request.entry = key_entry_of(inputs, world, group, asker);
    own = stratum_holding(strata, request.entry);
    place += place + 1 >= ends[own];
  }
  size_t stratum = stratum_with_place(ends, range.count, place);
  request.place = (uint32_t)(place - (stratum > 0 ? ends[stratum - 1] : 0));
  request.skips_asker = stratum == own;
  send_ticket(requests, key_span(&inputs->index->directory, group), stratum, request, world->comm->size);
}

static void send_requests(KeyPicks *picks, const KeyInputs *inputs, const KeyStrata *strata, Machine *machine,
                          SparseExchange *requests) {
  const Agents *agents = &machine->world->agents;
  RowList askers = {0};
  KeyColumn thresholds = {0};
  for (Row row = 0; row < agents->table.owned; row++)
    if (strata->ranges[inputs->index->group_of.items[row]].count > 0 &&
        types_hold(inputs->query->askers, agents->type[row]))
      LIST_PUSH(askers, row);
  if (inputs->threshold) keys_evaluate(machine, inputs->threshold, &askers, &thresholds);
  for (size_t i = 0; i < askers.count; i++)
    send_request(picks, inputs, strata, machine->world, askers.items[i],
                 thresholds.items ? thresholds.items[askers.items[i]] : 0, requests);
  free(askers.items);
  free(thresholds.items);
}

// Returns the matches, addressed to the partners' ranks.
static SparseExchange match(const SparseExchange *tickets, const SparseExchange *requests) {
  size_t count = sparse_count(tickets);
  KeyEntry *sorted = NEW(KeyEntry, count);
  for (size_t i = 0; i < count; i++) {
    sorted[i] = ((const KeyTicket *)sparse_record(tickets, i))->entry;
    sorted[i].item = (uint32_t)i;
  }
  key_entries_sort(sorted, count);
  KeyNumbering strata = {.width = 2};
  key_numbering_clear(&strata);
  RowList starts = {0};
  LIST_PUSH(starts, 0);
  for (size_t i = 0; i < count; i++)
    if (key_numbering_add(&strata, (uint64_t[]){sorted[i].group, sorted[i].level}) == starts.count)
      LIST_PUSH(starts, (Row)i);
  SparseExchange matches = SPARSE_EXCHANGE_OF(KeyMatch);
  for (size_t i = 0; i < sparse_count(requests); i++) {
    const KeyTicket *request = sparse_record(requests, i);
    uint32_t stratum = key_numbering_find(&strata, (uint64_t[]){request->entry.group, request->entry.level});
    const KeyEntry *drawn = sorted + starts.items[stratum] + request->place;
    drawn += request->skips_asker && drawn->tie >= request->entry.tie;
    const KeyTicket *partner = sparse_record(tickets, drawn->item);
    sparse_send(&matches, tickets->ranks.items[drawn->item],
                &(KeyMatch){requests->ranks.items[i], request->entry.item, partner->entry.item});
  }
  key_numbering_free(&strata);
  free(starts.items);
  free(sorted);
  return matches;
}

static void fetch_partners(KeyPicks *picks, SparseExchange *matches, World *world) {
  int own_rank = world->comm->rank;
  SendList copies = {0};
  for (size_t i = 0; i < sparse_count(matches); i++) {
    const KeyMatch *found = sparse_record(matches, i);
    matches->ranks.items[i] = found->asker_rank;
    if (found->asker_rank != own_rank) send_list_add(&copies, found->partner, found->asker_rank);
  }
  Row *remote_indices = NEW(Row, copies.rows.count);
  halo_extend(&world->halo, &world->agents.table, &copies, remote_indices, world->comm);
  for (size_t i = 0, copy = 0; i < sparse_count(matches); i++)
    if (matches->ranks.items[i] != own_rank)
      ((KeyMatch *)sparse_record(matches, i))->partner = remote_indices[copy++];
  free(remote_indices);
  send_list_free(&copies);
  sparse_exchange(matches, world->comm);
  LIST_RESIZE(picks->drawn, world->agents.table.owned);
  memset(picks->drawn.items, 0xff, picks->drawn.count * sizeof(Row));
  for (size_t i = 0; i < sparse_count(matches); i++) {
    const KeyMatch *found = sparse_record(matches, i);
    int owner = matches->ranks.items[i];
    picks->drawn.items[found->asker] =
        owner == own_rank ? found->partner : halo_ghost_row(&world->halo, owner, found->partner);
  }
}

void key_picks_draw_afar(KeyPicks *picks, const KeyInputs *inputs, const SparseExchange *counts,
                         Machine *machine, Error *error) {
  World *world = machine->world;
  KeyEntries candidates = {0};
  SparseExchange sizes = list_candidates(picks, inputs, counts, world, &candidates);
  KeyStrata strata = merge_strata(inputs, &sizes, world, error);
  SparseExchange tickets = SPARSE_EXCHANGE_OF(KeyTicket), requests = SPARSE_EXCHANGE_OF(KeyTicket);
  send_candidates(inputs, &strata, &candidates, world, &tickets);
  free(candidates.items);
  sparse_exchange(&tickets, world->comm);
  send_requests(picks, inputs, &strata, machine, &requests);
  sparse_exchange(&requests, world->comm);
  free(strata.entries.items);
  free(strata.ends.items);
  free(strata.ranges);
  SparseExchange matches = match(&tickets, &requests);
  sparse_free(&tickets);
  sparse_free(&requests);
  sparse_exchange(&matches, world->comm);
  fetch_partners(picks, &matches, world);
  sparse_free(&matches);
}
