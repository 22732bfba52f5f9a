// Keeps the members of each group in buckets whose sizes are summed by a Fenwick tree, so that adding one,
// removing one and finding the one at a place all take logarithmic time.
#include "features/keys/roster.h"

#include "base/random.h"

#include <string.h>

// A group gets new buckets once they are this many times too full, or too empty.
enum { BUCKET_SIZE = 2, SLACK = 3 };

static uint64_t hash_of(const World *world, Row row) {
  return random_scramble(world->agents.table.id[row]);
}

static KeyRun *run_of(const KeyRoster *roster, Row row) {
  return &roster->runs.items[roster->group_of.items[row]];
}

static uint32_t bucket_of(const KeyRun *run, const World *world, Row row) {
  return (uint32_t)random_below(hash_of(world, row), run->buckets);
}

// Where the row is in its chain, or belongs.
static Row *link_to(const KeyRoster *roster, const World *world, size_t bucket, Row row) {
  Row *link = &roster->buckets.items[bucket].head;
  while (*link != ROW_NONE && hash_of(world, *link) < hash_of(world, row)) link = &roster->next.items[*link];
  return link;
}

static uint32_t chain(KeyRoster *roster, const KeyRun *run, const World *world, Row row) {
  uint32_t bucket = bucket_of(run, world, row);
  Row *link = link_to(roster, world, run->first + bucket, row);
  roster->next.items[row] = *link;
  *link = row;
  return bucket;
}

static size_t lowest_bit(size_t number) {
  return number & -number;
}

static uint32_t buckets_for(uint32_t size) {
  return size / BUCKET_SIZE + 1;
}

static KeyRun add_run(KeyRoster *roster, const World *world, const Row *rows, uint32_t size) {
  KeyRun run = {roster->buckets.count, buckets_for(size), size};
  for (uint32_t i = 0; i < run.buckets; i++) LIST_PUSH(roster->buckets, (KeyBucket){.head = ROW_NONE});
  KeyBucket *buckets = roster->buckets.items + run.first;
  for (uint32_t i = 0; i < size; i++) buckets[chain(roster, &run, world, rows[i])].size++;
  for (size_t node = 1; node <= run.buckets; node++)
    if (node + lowest_bit(node) <= run.buckets)
      buckets[node + lowest_bit(node) - 1].size += buckets[node - 1].size;
  return run;
}

static void list_run(const KeyRoster *roster, const KeyRun *run, Row skipped, RowList *found) {
  for (size_t bucket = run->first; bucket < run->first + run->buckets; bucket++)
    for (Row row = roster->buckets.items[bucket].head; row != ROW_NONE; row = roster->next.items[row])
      if (row != skipped) LIST_PUSH(*found, row);
}

static void drop_abandoned(KeyRoster *roster) {
  KeyBuckets kept = {0};
  for (KeyRun *run = roster->runs.items; run < roster->runs.items + roster->runs.count; run++) {
    const KeyBucket *buckets = roster->buckets.items + run->first;
    run->first = kept.count;
    for (uint32_t i = 0; i < run->buckets; i++) LIST_PUSH(kept, buckets[i]);
  }
  free(roster->buckets.items);
  roster->buckets = kept;
  roster->abandoned = 0;
}

static void refit(KeyRoster *roster, KeyRun *run, const World *world) {
  RowList rows = {0};
  list_run(roster, run, ROW_NONE, &rows);
  roster->abandoned += run->buckets;
  *run = add_run(roster, world, rows.items, (uint32_t)rows.count);
  free(rows.items);
  if (2 * roster->abandoned > roster->buckets.count) drop_abandoned(roster);
}

static void change_size(KeyRoster *roster, KeyRun *run, const World *world, uint32_t bucket, int change) {
  for (size_t node = bucket + 1; node <= run->buckets; node += lowest_bit(node))
    roster->buckets.items[run->first + node - 1].size += (uint32_t)change;
  run->size += (uint32_t)change;
  size_t wanted = buckets_for(run->size);
  if (wanted > (size_t)SLACK * run->buckets || run->buckets > SLACK * wanted) refit(roster, run, world);
}

static Row row_at(const KeyRoster *roster, const KeyRun *run, uint32_t place) {
  const KeyBucket *buckets = roster->buckets.items + run->first;
  size_t passed = 0;
  for (size_t stride = (size_t)1 << (63 - __builtin_clzll(run->buckets)); stride > 0; stride /= 2)
    if (passed + stride <= run->buckets && buckets[passed + stride - 1].size <= place)
      place -= buckets[(passed += stride) - 1].size;
  Row row = buckets[passed].head;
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
  roster->members = members;
  roster->runs.count = roster->buckets.count = roster->abandoned = 0;
  roster->founded.width = index->groups.width;
  key_numbering_clear(&roster->founded);
  LIST_RESIZE(roster->next, table->count);
  LIST_RESIZE(roster->group_of, table->count);
  memcpy(roster->group_of.items, index->group_of.items, table->owned * sizeof *index->group_of.items);
  key_index_look_up(index, world, table->owned, table->count, roster->group_of.items + table->owned);
  for (size_t group = 0; group < key_index_groups(index); group++) {
    KeyRun run =
        add_run(roster, world, members->rows.items + starts[group], starts[group + 1] - starts[group]);
    LIST_PUSH(roster->runs, run);
  }
}

static uint32_t present_group(KeyRoster *roster, const World *world, Row row) {
  const KeyIndex *index = roster->members->index;
  uint64_t keys[MAX_KEYS];
  keys_load(world, index->grouping, row, row + 1, keys);
  uint32_t group = key_numbering_find(&index->groups, keys);
  if (group != NO_GROUP || keys[0] == NO_KEY) return group;
  group = index->groups.count + key_numbering_add(&roster->founded, keys);
  if (group == roster->runs.count) {
    KeyRun run = add_run(roster, world, NULL, 0);
    LIST_PUSH(roster->runs, run);
  }
  return group;
}

void key_roster_forget(KeyRoster *roster, const World *world, Row row) {
  (void)world;
  if (row < roster->group_of.count) roster->group_of.count = roster->next.count = row;
}

void key_roster_add(KeyRoster *roster, const World *world, Row row) {
  while (roster->group_of.count <= row) {
    uint32_t group = present_group(roster, world, (Row)roster->group_of.count);
    LIST_PUSH(roster->group_of, group);
    LIST_PUSH(roster->next, ROW_NONE);
  }
  KeyRun *run = run_of(roster, row);
  if (is_member(roster, world, row)) change_size(roster, run, world, chain(roster, run, world, row), 1);
}

void key_roster_remove(KeyRoster *roster, const World *world, Row row) {
  if (!is_member(roster, world, row)) return;
  KeyRun *run = run_of(roster, row);
  uint32_t bucket = bucket_of(run, world, row);
  *link_to(roster, world, run->first + bucket, row) = roster->next.items[row];
  change_size(roster, run, world, bucket, -1);
}

void key_roster_regroup(KeyRoster *roster, const World *world, Row row) {
  uint32_t group = present_group(roster, world, row);
  if (group == roster->group_of.items[row]) return;
  key_roster_remove(roster, world, row);
  roster->group_of.items[row] = group;
  key_roster_add(roster, world, row);
}

void key_roster_find(const KeyRoster *roster, const World *world, Row asker, RowList *found, Error *error) {
  const KeyRun *run = run_of(roster, asker);
  if (key_members_may_list(roster->members, world, roster->group_of.items[asker], run->size, error))
    list_run(roster, run, asker, found);
}

Row key_roster_draw(const KeyRoster *roster, const World *world, Row asker, uint64_t random, Error *error) {
  const KeyMembers *members = roster->members;
  const KeyRun *run = run_of(roster, asker);
  if (run->size > MAX_LISTED_IN_TURNS || key_members_are_withheld(members, roster->group_of.items[asker])) {
    error_at(
        error, members->index->grouping->origin,
        "at step %u, an agent draws in its turn from a group of over %d that the turns change; leave the "
        "type out of 'order', or divide the group",
        world->step, MAX_LISTED_IN_TURNS);
    return ROW_NONE;
  }
  uint32_t others = run->size - is_member(roster, world, asker);
  if (others == 0) return ROW_NONE;
  Row drawn = row_at(roster, run, (uint32_t)random_below(random, others));
  return drawn == asker ? row_at(roster, run, others) : drawn;
}

void key_roster_free(KeyRoster *roster) {
  key_numbering_free(&roster->founded);
  void *lists[] = {roster->runs.items, roster->buckets.items, roster->next.items, roster->group_of.items};
  for (size_t i = 0; i < LENGTH(lists); i++) free(lists[i]);
}
