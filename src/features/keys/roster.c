// Keeps the members of groups in buckets whose sizes are summed by a Fenwick tree, so that adding one,
// removing one and finding the one at a place all take logarithmic time.
#include "features/keys/roster.h"

#include "base/random.h"

#include <string.h>

enum { BUCKET_SIZE = 2 };

static uint64_t hash_of(const World *world, Row row) {
  return random_scramble(world->agents.table.id[row]);
}

static uint32_t bucket_of(const KeyRoster *roster, const World *world, Row row) {
  const uint32_t *first = roster->first_bucket.items + roster->group_of.items[row];
  return first[0] + (uint32_t)random_below(hash_of(world, row), first[1] - first[0]);
}

// Where the row is in its chain, or belongs.
static Row *link_to(const KeyRoster *roster, const World *world, uint32_t bucket, Row row) {
  Row *link = &roster->heads.items[bucket];
  while (*link != ROW_NONE && hash_of(world, *link) < hash_of(world, row)) link = &roster->next.items[*link];
  return link;
}

static uint32_t chain(KeyRoster *roster, const World *world, Row row) {
  uint32_t bucket = bucket_of(roster, world, row);
  Row *link = link_to(roster, world, bucket, row);
  roster->next.items[row] = *link;
  *link = row;
  return bucket;
}

static size_t lowest_bit(size_t number) {
  return number & -number;
}

static void change_size(KeyRoster *roster, uint32_t bucket, int change) {
  for (size_t node = bucket + 1; node < roster->sizes.count; node += lowest_bit(node))
    roster->sizes.items[node] += (uint32_t)change;
}

static uint32_t rows_before(const KeyRoster *roster, uint32_t group) {
  uint32_t count = 0;
  for (size_t node = roster->first_bucket.items[group]; node > 0; node -= lowest_bit(node))
    count += roster->sizes.items[node];
  return count;
}

static Row row_at(const KeyRoster *roster, uint32_t place) {
  size_t bucket = 0;
  for (size_t stride = (size_t)1 << (63 - __builtin_clzll(roster->sizes.count)); stride > 0; stride /= 2)
    if (bucket + stride < roster->sizes.count && roster->sizes.items[bucket + stride] <= place)
      place -= roster->sizes.items[bucket += stride];
  Row row = roster->heads.items[bucket];
  while (place-- > 0) row = roster->next.items[row];
  return row;
}

static bool is_member(const KeyRoster *roster, const World *world, Row row) {
  return roster->group_of.items[row] != NO_GROUP &&
         types_hold(roster->members->types, world->agents.type[row]);
}

void key_roster_fill(KeyRoster *roster, KeyMembers *members, const World *world) {
  const KeyIndex *index = members->index;
  const Table *table = &world->agents.table;
  const uint32_t *starts = members->starts.items;
  uint32_t buckets = 0;
  roster->members = members;
  roster->listed = table->count;
  roster->first_bucket.count = 0;
  for (size_t group = 0; group < key_index_groups(index); group++) {
    LIST_PUSH(roster->first_bucket, buckets);
    buckets += (starts[group + 1] - starts[group]) / BUCKET_SIZE + 1;
  }
  LIST_PUSH(roster->first_bucket, buckets);
  LIST_RESIZE(roster->heads, buckets);
  memset(roster->heads.items, 0xff, buckets * sizeof(Row));
  LIST_RESIZE(roster->sizes, buckets + 1);
  uint32_t *sizes = memset(roster->sizes.items, 0, roster->sizes.count * sizeof *sizes);
  LIST_RESIZE(roster->next, table->count);
  LIST_RESIZE(roster->group_of, table->count);
  memcpy(roster->group_of.items, index->group_of.items, table->owned * sizeof *index->group_of.items);
  key_index_look_up(index, world, table->owned, table->count, roster->group_of.items + table->owned);
  for (size_t i = 0; i < members->rows.count; i++) sizes[chain(roster, world, members->rows.items[i]) + 1]++;
  for (size_t node = 1; node <= buckets; node++)
    if (node + lowest_bit(node) <= buckets) sizes[node + lowest_bit(node)] += sizes[node];
}

void key_roster_add(KeyRoster *roster, const World *world, Row row) {
  if (row >= roster->listed) {
    LIST_RESIZE(roster->next, world->agents.table.count);
    LIST_RESIZE(roster->group_of, world->agents.table.count);
    key_index_look_up(roster->members->index, world, row, row + 1, &roster->group_of.items[row]);
  }
  if (is_member(roster, world, row)) change_size(roster, chain(roster, world, row), 1);
}

void key_roster_remove(KeyRoster *roster, const World *world, Row row) {
  if (!is_member(roster, world, row)) return;
  uint32_t bucket = bucket_of(roster, world, row);
  *link_to(roster, world, bucket, row) = roster->next.items[row];
  change_size(roster, bucket, -1);
}

void key_roster_find(const KeyRoster *roster, const World *world, Row asker, RowList *found, Error *error) {
  uint32_t group = roster->group_of.items[asker];
  if (!key_members_may_list(roster->members, world, group,
                            rows_before(roster, group + 1) - rows_before(roster, group), error))
    return;
  for (uint32_t bucket = roster->first_bucket.items[group]; bucket < roster->first_bucket.items[group + 1];
       bucket++)
    for (Row row = roster->heads.items[bucket]; row != ROW_NONE; row = roster->next.items[row])
      if (row != asker) LIST_PUSH(*found, row);
}

Row key_roster_draw(const KeyRoster *roster, const World *world, Row asker, uint64_t random, Error *error) {
  const KeyMembers *members = roster->members;
  uint32_t group = roster->group_of.items[asker], first = rows_before(roster, group),
           size = rows_before(roster, group + 1) - first;
  if (key_members_exceed(members, group, MAX_LISTED_IN_TURNS)) {
    error_at(
        error, members->index->grouping->origin,
        "at step %u, an agent draws in its turn from a group of over %d that the turns change; leave the "
        "type out of 'order', or divide the group",
        world->step, MAX_LISTED_IN_TURNS);
    return ROW_NONE;
  }
  uint32_t others = size - is_member(roster, world, asker);
  if (others == 0) return ROW_NONE;
  Row drawn = row_at(roster, first + (uint32_t)random_below(random, others));
  return drawn == asker ? row_at(roster, first + others) : drawn;
}

void key_roster_free(KeyRoster *roster) {
  void *lists[] = {roster->first_bucket.items, roster->heads.items, roster->sizes.items, roster->next.items,
                   roster->group_of.items};
  for (size_t i = 0; i < LENGTH(lists); i++) free(lists[i]);
}
