// Draws among the candidates that a rank has. It has all those of a group that is its own, and gets ghosts of
// the others where they are few.
#include "features/keys/picks.h"

#include <string.h>

// Candidates are copied to the ranks of their group if that takes at most one ghost for this many members, or
// for each member of a small group.
enum { MEMBERS_PER_GHOST = 4, SMALL_GROUP = 256 };

// A candidate, as another rank of its group hears of it.
typedef struct {
  uint32_t group;
  Row remote_index;
  double level;
} KeyOffer;

static void add_link(KeyPicks *picks, uint32_t group, Row row) {
  LIST_PUSH(picks->used, group);
  LIST_PUSH(picks->links, (KeyLink){row, picks->chains.items[group].first});
  picks->chains.items[group].first = (uint32_t)picks->links.count;
}

// Where few are candidates, the cost follows their number and not that of the groups.
static void clear_chains(KeyPicks *picks, size_t groups) {
  size_t known = picks->chains.count;
  for (size_t i = 0; i < picks->used.count; i++) picks->chains.items[picks->used.items[i]] = (KeyChain){0};
  LIST_RESIZE(picks->chains, groups);
  if (groups > known) memset(picks->chains.items + known, 0, (groups - known) * sizeof(KeyChain));
}

static void chain_candidates(KeyPicks *picks, const KeyInputs *inputs) {
  const RowList *rows = &inputs->candidates->rows;
  const uint32_t *group_of = inputs->index->group_of.items;
  clear_chains(picks, key_index_groups(inputs->index));
  KeyChain *chains = picks->chains.items;
  LIST_RESIZE(picks->used, rows->count);
  LIST_RESIZE(picks->links, rows->count);
  for (uint32_t i = 0; i < rows->count; i++) {
    KeyChain *chain = &chains[picks->used.items[i] = group_of[rows->items[i]]];
    picks->links.items[i] = (KeyLink){rows->items[i], chain->first};
    chain->first = i + 1;
  }
  chains[NO_GROUP].first = 0;
  picks->sorted.count = 0;
}

static void note_ids(KeyPicks *picks, const KeyInputs *inputs, const World *world) {
  LIST_RESIZE(picks->ids, inputs->level || inputs->index->directory.has_spans ? 0 : picks->links.count);
  for (size_t i = 0; i < picks->ids.count; i++)
    picks->ids.items[i] = world->agents.table.id[picks->links.items[i].row];
}

// Then the chains, and what has been sorted of them, still hold.
static bool has_same_candidates(const KeyPicks *picks, const KeyInputs *inputs, const World *world) {
  const RowList *rows = &inputs->candidates->rows;
  bool same = rows->count > 0 && rows->count == picks->ids.count && !inputs->index->directory.has_spans &&
              picks->chains.count == key_index_groups(inputs->index);
  for (size_t i = 0; same && i < rows->count; i++) {
    Row row = rows->items[i];
    same = picks->links.items[i].row == row && picks->ids.items[i] == world->agents.table.id[row] &&
           picks->used.items[i] == inputs->index->group_of.items[row];
  }
  return same;
}

static SparseExchange count_in_spans(const KeyPicks *picks, const KeyDirectory *directory, Comm *comm) {
  SparseExchange counts = key_partials_open(KEY_QUERY_COUNT);
  for (size_t i = 0; i < directory->spans.count; i++) {
    uint32_t group = directory->spans.items[i].group;
    if (!picks->chains.items[group].first) continue;
    double *count = key_partials_add(&counts, (KeyEntry){.group = group});
    for (uint32_t link = picks->chains.items[group].first; link; link = picks->links.items[link - 1].next)
      ++*count;
  }
  key_directory_merge(directory, &counts, KEY_QUERY_COUNT, comm);
  return counts;
}

static void take_offers(KeyPicks *picks, KeyInputs *inputs, const SparseExchange *offers,
                        const World *world) {
  if (inputs->level) LIST_RESIZE(inputs->levels, world->agents.table.count);
  for (size_t i = 0; i < sparse_count(offers); i++) {
    const KeyOffer *offer = sparse_record(offers, i);
    Row ghost = halo_ghost_row(&world->halo, offers->ranks.items[i], offer->remote_index);
    if (inputs->level) inputs->levels.items[ghost] = offer->level;
    add_link(picks, offer->group, ghost);
  }
}

static void copy_candidates(KeyPicks *picks, KeyInputs *inputs, SparseExchange *sharers, World *world) {
  key_directory_find_sharers(&inputs->index->directory, sharers, world->comm);
  SendList copies = {0};
  SparseExchange offers = SPARSE_EXCHANGE_OF(KeyOffer);
  for (size_t i = 0; i < sparse_count(sharers); i++) {
    const KeySharer *sharer = sparse_record(sharers, i);
    for (uint32_t link = picks->chains.items[sharer->group].first; link;
         link = picks->links.items[link - 1].next) {
      Row row = picks->links.items[link - 1].row;
      send_list_add(&copies, row, sharer->peer.rank);
      sparse_send(
          &offers, sharer->peer.rank,
          &(KeyOffer){.group = sharer->peer.group, .level = inputs->level ? inputs->levels.items[row] : 0});
    }
  }
  Row *remote_indices = NEW(Row, copies.rows.count);
  halo_extend(&world->halo, &world->agents.table, &copies, remote_indices, world->comm);
  for (size_t i = 0; i < copies.rows.count; i++)
    ((KeyOffer *)sparse_record(&offers, i))->remote_index = remote_indices[i];
  sparse_exchange(&offers, world->comm);
  take_offers(picks, inputs, &offers, world);
  free(remote_indices);
  send_list_free(&copies);
  sparse_free(&offers);
}

// Each way gives the same partners, so the choice is one of cost alone.
static void prepare_spans(KeyPicks *picks, KeyInputs *inputs, Machine *machine, Error *error) {
  enum { COPIED, AFAR };
  World *world = machine->world;
  const KeyDirectory *directory = &inputs->index->directory;
  SparseExchange counts = count_in_spans(picks, directory, world->comm),
                 sharers = SPARSE_EXCHANGE_OF(KeySharer), far_counts = key_partials_open(KEY_QUERY_COUNT);
  for (size_t i = 0; i < sparse_count(&counts); i++) {
    const KeyEntry *total = key_partial(&counts, i);
    const KeySpan *span = key_span(directory, total->group);
    double ghosts = key_partial_count(total) * (span->ranks - 1);
    if (ghosts * (span->size > SMALL_GROUP ? MEMBERS_PER_GHOST : 1) > span->size)
      sparse_send(&far_counts, 0, total);
    else if (picks->chains.items[total->group].first)
      sparse_send(&sharers, 0, &(KeySharer){.group = total->group});
  }
  uint64_t ways[] = {[COPIED] = sparse_count(&sharers), [AFAR] = sparse_count(&far_counts)};
  comm_sum(world->comm, ways, LENGTH(ways));
  if (ways[COPIED]) copy_candidates(picks, inputs, &sharers, world);
  if (ways[AFAR]) key_picks_draw_afar(picks, inputs, &far_counts, machine, error);
  sparse_free(&counts);
  sparse_free(&far_counts);
  sparse_free(&sharers);
}

static const KeyChain *sorted_chain(KeyPicks *picks, const KeyInputs *inputs, const World *world,
                                    uint32_t group) {
  KeyChain *chain = &picks->chains.items[group];
  if (chain->sorted || !chain->first) return chain;
  uint32_t first = (uint32_t)picks->sorted.count;
  for (uint32_t link = picks->chains.items[group].first; link; link = picks->links.items[link - 1].next)
    LIST_PUSH(picks->sorted, key_entry_of(inputs, world, group, picks->links.items[link - 1].row));
  *chain = (KeyChain){first, (uint32_t)picks->sorted.count - first};
  key_entries_sort(picks->sorted.items + first, chain->sorted);
  return chain;
}

// The limit is for the sake of several ranks, but a model must meet it on any number.
static void check_levels(KeyPicks *picks, const KeyInputs *inputs, const World *world, Error *error) {
  for (uint32_t group = 0; inputs->level && picks->links.count > MAX_COMPARED && group < picks->chains.count;
       group++) {
    const KeyChain *chain = sorted_chain(picks, inputs, world, group);
    const KeyEntry *entries = picks->sorted.items;
    size_t levels = 1;
    for (size_t i = 1; chain->sorted != KEYS_DRAWN_AFAR && i < chain->sorted; i++)
      levels += entries[chain->first + i].level != entries[chain->first + i - 1].level;
    keys_check_levels(inputs, world, levels, error);
  }
}

void key_picks_prepare(KeyPicks *picks, KeyInputs *inputs, Machine *machine, Error *error) {
  const World *world = machine->world;
  const Node *random = inputs->query->node->argument[1]->argument[0];
  picks->key = random_key(world->model->seed, world->step, (uint64_t)random->index);
  if (has_same_candidates(picks, inputs, world)) return;
  chain_candidates(picks, inputs);
  note_ids(picks, inputs, world);
  if (inputs->index->directory.has_spans) prepare_spans(picks, inputs, machine, error);
  check_levels(picks, inputs, world, error);
}

uint64_t key_picks_draw(const KeyPicks *picks, const KeyInputs *inputs, const World *world, Row asker,
                        double threshold, const uint64_t ends[LEVEL_SIDES]) {
  if (isnan(threshold)) return NO_PLACE;
  int own_side = inputs->candidates->is_among.items[asker] ? key_side_of(inputs, asker, threshold) : NO_INDEX;
  uint64_t sizes[LEVEL_SIDES], choices = 0, passed = 0;
  for (int side = 0; side < LEVEL_SIDES; side++) {
    sizes[side] = ends[side] - (side > 0 ? ends[side - 1] : 0) - (side == own_side);
    choices += inputs->query->accepted >> side & 1 ? sizes[side] : 0;
  }
  uint64_t drawn = random_below(random_word(picks->key, world->agents.table.id[asker], 0), choices);
  for (int side = 0; side < LEVEL_SIDES; passed += sizes[side++]) {
    if (!(inputs->query->accepted >> side & 1)) continue;
    if (drawn < sizes[side]) return passed + drawn;
    drawn -= sizes[side];
  }
  return NO_PLACE;
}

// Among all the sorted entries, as if the asker were not one of them; or NO_PLACE.
static uint64_t draw_here(KeyPicks *picks, const KeyInputs *inputs, const World *world, Row asker,
                          double threshold) {
  const KeyChain *chain = sorted_chain(picks, inputs, world, inputs->index->group_of.items[asker]);
  if (chain->sorted == 0 || chain->sorted == KEYS_DRAWN_AFAR) return NO_PLACE;
  const KeyEntry *entries = picks->sorted.items + chain->first;
  size_t ends[] = {chain->sorted, chain->sorted, chain->sorted};
  if (inputs->level) key_entries_divide(entries, chain->sorted, threshold, ends);
  uint64_t place =
      key_picks_draw(picks, inputs, world, asker, threshold, (uint64_t[]){ends[0], ends[1], ends[2]});
  if (place == NO_PLACE) return NO_PLACE;
  __builtin_prefetch(entries + place);
  __builtin_prefetch(entries + place + 1);
  return chain->first + place;
}

static Row partner_at(const KeyPicks *picks, const KeyInputs *inputs, const World *world, Row asker,
                      uint64_t place) {
  uint32_t group = inputs->index->group_of.items[asker];
  if (place == NO_PLACE)
    return picks->chains.items[group].sorted == KEYS_DRAWN_AFAR ? picks->drawn.items[asker] : ROW_NONE;
  const KeyEntry *drawn = &picks->sorted.items[place];
  if (!inputs->candidates->is_among.items[asker]) return drawn->item;
  KeyEntry own = key_entry_of(inputs, world, group, asker);
  return drawn[!key_precedes(drawn, &own)].item;
}

// All places are drawn first, so that their entries are fetched at the same time.
void key_picks_answer(KeyPicks *picks, const KeyInputs *inputs, const World *world, const Frame *frame,
                      const double *thresholds, double *out) {
  uint64_t places[BLOCK];
  size_t count = frame->count;
  for (size_t i = 0; i < count; i++)
    places[i] = draw_here(picks, inputs, world, frame->rows[i], thresholds ? thresholds[i] : 0);
  for (size_t i = 0; i < count; i++) {
    Row row = partner_at(picks, inputs, world, frame->rows[i], places[i]);
    out[i] = row == ROW_NONE ? NO_INDEX : (double)row;
  }
}

void key_picks_free(KeyPicks *picks) {
  free(picks->chains.items);
  free(picks->used.items);
  free(picks->links.items);
  free(picks->ids.items);
  free(picks->sorted.items);
  free(picks->drawn.items);
}
