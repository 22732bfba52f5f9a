// Lists the members of groups, and chooses those of which other ranks need ghosts.
#include "features/keys/members.h"

#include <string.h>

// A search's budget for one pass on one rank, as for one within a distance.
enum { MAX_PAIRS_EACH = 10000, SPARE_GROUP_PAIRS = 1 << 30 };

// Sorts the rows below `end` by group, with a count of each.
static void list_rows(KeyMembers *members, const World *world, Row end) {
  const KeyIndex *index = members->index;
  const uint8_t *type = world->agents.type;
  Row owned = world->agents.table.owned;
  uint32_t *of_ghosts = NEW(uint32_t, end - owned);
  key_index_look_up(index, world, owned, end, of_ghosts);
  size_t groups = key_index_groups(index);
  LIST_RESIZE(members->starts, groups + 1);
  uint32_t *starts = memset(members->starts.items, 0, (groups + 1) * sizeof *starts);
  for (Row row = 0; row < end; row++)
    starts[row < owned ? index->group_of.items[row] : of_ghosts[row - owned]] +=
        types_hold(members->types, type[row]);
  starts[NO_GROUP] = 0;
  for (size_t group = 0; group < groups; group++) starts[group + 1] += starts[group];
  LIST_RESIZE(members->rows, starts[groups]);
  for (Row row = end; row-- > 0;) {
    uint32_t group = row < owned ? index->group_of.items[row] : of_ghosts[row - owned];
    if (group != NO_GROUP && types_hold(members->types, type[row]))
      members->rows.items[--starts[group]] = row;
  }
  free(of_ghosts);
}

static uint32_t size_of(const KeyMembers *members, uint32_t group) {
  return members->starts.items[group + 1] - members->starts.items[group];
}

// The lists hold the owned rows alone. Only a group that has many on some rank can be too large.
static void note_large_spans(KeyMembers *members, Comm *comm) {
  const KeyDirectory *directory = &members->index->directory;
  LIST_RESIZE(members->is_too_large, key_index_groups(members->index));
  memset(members->is_too_large.items, 0, members->is_too_large.count * sizeof(bool));
  bool may_be = false;
  for (size_t i = 0; i < directory->spans.count; i++)
    may_be |= (uint64_t)size_of(members, directory->spans.items[i].group) * directory->spans.items[i].ranks >
              members->most;
  if (!comm_any(comm, may_be)) return;
  SparseExchange sizes = key_partials_open(KEY_QUERY_COUNT);
  for (size_t i = 0; i < directory->spans.count; i++) {
    uint32_t group = directory->spans.items[i].group;
    *(double *)key_partials_add(&sizes, (KeyEntry){.group = group}) = size_of(members, group);
  }
  key_directory_merge(directory, &sizes, KEY_QUERY_COUNT, comm);
  for (size_t i = 0; i < sparse_count(&sizes); i++)
    members->is_too_large.items[key_partial(&sizes, i)->group] =
        key_partial_count(key_partial(&sizes, i)) > members->most;
  sparse_free(&sizes);
}

static void choose_ghosts(KeyMembers *members, World *world, SendList *copies) {
  const KeyDirectory *directory = &members->index->directory;
  list_rows(members, world, world->agents.table.owned);
  members->listed_at[0] = 0;
  note_large_spans(members, world->comm);
  SparseExchange sharers = SPARSE_EXCHANGE_OF(KeySharer);
  for (size_t i = 0; i < directory->spans.count; i++) {
    uint32_t group = directory->spans.items[i].group;
    if (size_of(members, group) > 0 && !members->is_too_large.items[group])
      sparse_send(&sharers, 0, &(KeySharer){.group = group});
  }
  key_directory_find_sharers(directory, &sharers, world->comm);
  for (size_t i = 0; i < sparse_count(&sharers); i++) {
    const KeySharer *sharer = sparse_record(&sharers, i);
    for (uint32_t k = 0; k < size_of(members, sharer->group); k++)
      send_list_add(copies, members->rows.items[members->starts.items[sharer->group] + k], sharer->peer.rank);
  }
  sparse_free(&sharers);
}

void key_members_add_ghosts(KeyMembers *members, World *world, SendList *copies) {
  key_index_update(members->index, world, true);
  choose_ghosts(members, world, copies);
  members->ghosts_at[0] = world->halo.builds + 1;
  members->ghosts_at[1] = members->index->version;
}

static bool have_ghosts(const KeyMembers *members, const World *world) {
  return world->comm->size == 1 ||
         (members->ghosts_at[0] == world->halo.builds && members->ghosts_at[1] == members->index->version);
}

bool key_members_prepare(KeyMembers *members, World *world) {
  const uint64_t now[] = {world->halo.builds, members->index->version};
  bool lacks_ghosts = !have_ghosts(members, world),
       has_settled = lacks_ghosts && members->extended_for == members->index->version;
  members->is_wanted = true;
  members->asked = members->answered = 0;
  if (lacks_ghosts) {
    SendList copies = {0};
    choose_ghosts(members, world, &copies);
    halo_extend(&world->halo, &world->agents.table, &copies, NULL, world->comm);
    send_list_free(&copies);
    members->extended_for = members->index->version;
  }
  if (memcmp(members->listed_at, now, sizeof now) != 0) list_rows(members, world, world->agents.table.count);
  memcpy(members->listed_at, now, sizeof now);
  return has_settled;
}

bool key_members_are_withheld(const KeyMembers *members, uint32_t group) {
  return members->index->directory.has_spans && group < members->is_too_large.count &&
         members->is_too_large.items[group];
}

bool key_members_may_list(KeyMembers *members, const World *world, uint32_t group, uint32_t pairs,
                          Error *error) {
  Origin origin = members->index->grouping->origin;
  const char *advice =
      "count(), sum(), min(), max() and any_one() need none if they read only 'other', or compare "
      "one of its values with the asker's";
  if (pairs > MAX_LISTED || key_members_are_withheld(members, group))
    return error_at(error, origin,
                    "at step %u, a rule or a measure visits the pairs in a group of over %d; %s", world->step,
                    MAX_LISTED, advice);
  members->answered += pairs;
  return members->answered <= MAX_PAIRS_EACH * ++members->asked + SPARE_GROUP_PAIRS ||
         error_at(error, origin, "at step %u, agents visit over %d pairs each in their groups; %s",
                  world->step, MAX_PAIRS_EACH, advice);
}

void key_members_find(KeyMembers *members, const World *world, Row asker, RowList *found, Error *error) {
  uint32_t group = members->index->group_of.items[asker], size = size_of(members, group);
  if (error->status != STATUS_OK || !key_members_may_list(members, world, group, size, error)) return;
  LIST_RESERVE(*found, found->count + size);
  const Row *others = members->rows.items + members->starts.items[group];
  Row *next = found->items + found->count;
  for (uint32_t i = 0; i < size; i++) {
    *next = others[i];
    next += others[i] != asker;
  }
  found->count = (size_t)(next - found->items);
}

void key_members_free(KeyMembers *members) {
  free(members->starts.items);
  free(members->rows.items);
  free(members->is_too_large.items);
}
