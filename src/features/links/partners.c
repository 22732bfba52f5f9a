// Finds the partners of this rank's agents. Those on other ranks are found through a directory, in which an
// id is looked after by a rank that its hash chooses.
#include "features/links/partners.h"

#include "partition/sparse_exchange.h"

// What a rank tells the directory of an id, or asks it.
typedef struct {
  uint64_t id;
  uint64_t value; // or `question`
} DirectoryEntry;

static const uint64_t question = UINT64_MAX;

static void post(const World *world, SparseExchange *exchange, uint64_t id, uint64_t value) {
  sparse_send(exchange, sparse_home_rank(world->comm, id), &(DirectoryEntry){id, value});
}

// Delivers the entries, and maps each id that was told of to its entry.
static Map open_directory(World *world, SparseExchange *exchange) {
  Map entry_of = {0};
  sparse_exchange(exchange, world->comm);
  const DirectoryEntry *entries = (const DirectoryEntry *)exchange->bytes.items;
  size_t told = 0;
  for (size_t i = 0; i < sparse_count(exchange); i++) told += entries[i].value != question;
  map_reserve(&entry_of, told);
  for (size_t i = 0; i < sparse_count(exchange); i++)
    if (entries[i].value != question) map_add(&entry_of, entries[i].id, (uint32_t)i);
  return entry_of;
}

// Gives the newborn's own ends their ids, and asks for those of the newborn at the other ends.
static void post_names(World *world, SparseExchange *exchange) {
  FOR_LINK_SIDES(ends, world)
  for (Row row = 0; row < ends->table.owned; row++) {
    uint64_t *id = &ends->table.id[row];
    if (ends->partner[row] & NEWBORN) post(world, exchange, ends->partner[row], question);
    if (!(*id & NEWBORN)) continue;
    post(world, exchange, *id, world->agents.table.id[ends->table.parent_row[row]]);
    *id = world->agents.table.id[ends->table.parent_row[row]];
  }
}

static void take_names(World *world, const SparseExchange *answers) {
  const DirectoryEntry *names = (const DirectoryEntry *)answers->bytes.items;
  Map name_of = {0};
  for (size_t i = 0; i < sparse_count(answers); i++) map_add(&name_of, names[i].id, (uint32_t)i);
  FOR_LINK_SIDES(ends, world)
  for (Row row = 0; name_of.count > 0 && row < ends->table.owned; row++) {
    uint32_t found = ends->partner[row] & NEWBORN ? map_find(&name_of, ends->partner[row]) : MAP_ABSENT;
    if (found == MAP_ABSENT) continue;
    ends->partner[row] = names[found].value;
    ends->indexed_at = 0;
  }
  map_free(&name_of);
}

// A link with a newborn agent goes by that one's random key, until an exchange gives it an id.
static void name_newborn(World *world) {
  Links *links = links_in(world);
  if (world->keeps_newborn || !link_settings(world->model)->are_made ||
      !comm_any(world->comm, links->has_unnamed))
    return;
  SparseExchange exchange = SPARSE_EXCHANGE_OF(DirectoryEntry), answers = exchange;
  post_names(world, &exchange);
  Map entry_of = open_directory(world, &exchange);
  const DirectoryEntry *entries = (const DirectoryEntry *)exchange.bytes.items;
  for (size_t i = 0; i < sparse_count(&exchange); i++) {
    uint32_t found = entries[i].value == question ? map_find(&entry_of, entries[i].id) : MAP_ABSENT;
    if (found != MAP_ABSENT) sparse_send(&answers, exchange.ranks.items[i], &entries[found]);
  }
  sparse_exchange(&answers, world->comm);
  take_names(world, &answers);
  links->has_unnamed = false;
  links->has_unplaced = true;
  map_free(&entry_of);
  sparse_free(&answers);
  sparse_free(&exchange);
}

// Works out which partners are not owned here, and asks for each once.
typedef struct {
  World *world;
  const RowIndex *index;
  Row *new_row;    // by row of the index
  bool *is_wanted; // likewise
  Map strangers;   // the ids that the index lacks, and whether each is owned here
  SparseExchange *exchange;
} PartnerCensus;

static void list_arrivals(PartnerCensus *census) {
  const Table *agents = &census->world->agents.table;
  bool *is_known = NEW(bool, agents->owned);
  for (size_t old = 0; old < census->index->ids.count; old++)
    if (census->new_row[old] != ROW_NONE) is_known[census->new_row[old]] = true;
  for (Row row = 0; row < agents->owned; row++)
    if (!is_known[row]) map_add(&census->strangers, agents->id[row], true);
  free(is_known);
}

static bool is_stranger_abroad(PartnerCensus *census, uint64_t partner) {
  size_t before = census->strangers.count;
  bool is_owned = map_add(&census->strangers, partner, false);
  if (census->strangers.count > before) post(census->world, census->exchange, partner, question);
  return !is_owned;
}

static void survey_side(PartnerCensus *census, const LinkEnds *ends, bool *has_partner_abroad) {
  const RowIndex *index = census->index;
  for (Row row = 0; row < ends->table.owned; row++) {
    uint64_t partner = ends->partner[row];
    Row old = ends->partner_row[row];
    if (old >= index->ids.count || index->ids.items[old] != partner) old = row_index_find(index, partner);
    bool is_abroad = old == ROW_NONE ? is_stranger_abroad(census, partner) : census->new_row[old] == ROW_NONE;
    if (old != ROW_NONE) census->is_wanted[old] = is_abroad;
    has_partner_abroad[ends->table.parent_row[row]] |= is_abroad;
  }
}

// Both ends keep a link, so the agents that others ask for are those that ask for others.
static void post_partners(World *world, SparseExchange *exchange) {
  const Table *agents = &world->agents.table;
  const RowIndex *index = &links_in(world)->agents;
  PartnerCensus census = {.world = world,
                          .index = index,
                          .new_row = row_index_renumber(index, agents, agents->owned),
                          .is_wanted = NEW(bool, index->ids.count),
                          .exchange = exchange};
  bool *has_partner_abroad = NEW(bool, agents->owned);
  list_arrivals(&census);
  FOR_LINK_SIDES(ends, world) survey_side(&census, ends, has_partner_abroad);
  for (size_t old = 0; old < index->ids.count; old++)
    if (census.is_wanted[old]) post(world, exchange, index->ids.items[old], question);
  for (Row row = 0; row < agents->owned; row++)
    if (has_partner_abroad[row]) post(world, exchange, agents->id[row], row);
  free(has_partner_abroad);
  free(census.new_row);
  free(census.is_wanted);
  map_free(&census.strangers);
}

typedef struct {
  Row row;
  int reader;
} GhostOrder;

void partners_add_ghosts(World *world, SendList *copies) {
  SparseExchange exchange = SPARSE_EXCHANGE_OF(DirectoryEntry), orders = SPARSE_EXCHANGE_OF(GhostOrder);
  name_newborn(world);
  post_partners(world, &exchange);
  Map entry_of = open_directory(world, &exchange);
  const DirectoryEntry *entries = (const DirectoryEntry *)exchange.bytes.items;
  for (size_t i = 0; i < sparse_count(&exchange); i++) {
    uint32_t found = entries[i].value == question ? map_find(&entry_of, entries[i].id) : MAP_ABSENT;
    if (found != MAP_ABSENT)
      sparse_send(&orders, exchange.ranks.items[found],
                  &(GhostOrder){(Row)entries[found].value, exchange.ranks.items[i]});
  }
  map_free(&entry_of);
  sparse_free(&exchange);
  sparse_exchange(&orders, world->comm);
  for (size_t i = 0; i < sparse_count(&orders); i++) {
    const GhostOrder *order = sparse_record(&orders, i);
    send_list_add(copies, order->row, order->reader);
  }
  sparse_free(&orders);
}

// `new_row` is for the first `known` rows, as they were before the exchange.
static void locate_side(World *world, LinkEnds *ends, const Row *new_row, size_t known) {
  const uint64_t *ids = world->agents.table.id;
  bool may_have_migrated = world->comm->size > 1; // and then has the rows of another rank
  RowList orphans = {0};
  for (Row row = 0; row < ends->table.owned; row++) {
    Row partner = ends->partner_row[row] < known ? new_row[ends->partner_row[row]] : ROW_NONE;
    if (partner == ROW_NONE || (may_have_migrated && ids[partner] != ends->partner[row]))
      partner = row_index_find(&links_in(world)->agents, ends->partner[row]);
    ends->partner_row[row] = partner;
    if (partner != ROW_NONE) continue;
    LIST_PUSH(orphans, row);
    link_ends_count(ends, world, ends->table.parent_row[row], -1);
  }
  table_remove(&ends->table, orphans.items, orphans.count);
  ends->indexed_at = 0;
  free(orphans.items);
}

static void follow_rows(World *world) {
  Links *links = links_in(world);
  const Table *agents = &world->agents.table;
  size_t known = links->agents.ids.count;
  // An agent may have crossed between the owned rows and the ghosts, and kept its row.
  bool is_border_moved = world->comm->size > 1 && links->owned != agents->owned;
  links->owned = agents->owned;
  if (!links->has_unplaced && !is_border_moved && row_index_holds(&links->agents, agents)) {
    if (known < agents->count) row_index_update(&links->agents, agents);
    return;
  }
  Row *new_row = row_index_renumber(&links->agents, agents, agents->count);
  row_index_update(&links->agents, agents);
  FOR_LINK_SIDES(ends, world) locate_side(world, ends, new_row, known);
  links->has_unplaced = false;
  free(new_row);
}

void partners_locate(World *world) {
  if (world->comm->size == 1) name_newborn(world);
  follow_rows(world);
  FOR_LINK_SIDES(ends, world)
  if (world->model->fields.items[ends->side->count_field].read_by_others)
    world_forward(world, ends->side->count_field);
}
