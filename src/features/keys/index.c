// Keeps each agent's group. An update looks up only the rows whose keys are no longer those of their groups.
#include "features/keys/index.h"

#include "base/invariant.h"
#include "rules/routine.h"

#include <string.h>

// Groups are numbered anew once they have doubled, and grown by this many more.
enum { SPARE_GROUPS = 1024 };

KeyIndex key_index_create(const Model *model, const KeyGrouping *grouping) {
  KeyIndex index = {.grouping = grouping, .groups = {.width = keys_width(grouping)}};
  key_numbering_clear(&index.groups);
  for (size_t i = 0; i < grouping->count; i++) {
    const Field *key = &model->fields.items[grouping->fields[i]];
    index.keys_change |= key->changes || key->access != FIELD_WRITABLE || key->feature_writes;
  }
  return index;
}

void key_index_free(KeyIndex *index) {
  key_numbering_free(&index->groups);
  key_directory_free(&index->directory);
  free(index->group_of.items);
}

size_t keys_load(const World *world, const KeyGrouping *grouping, Row first, Row end, uint64_t *keys) {
  size_t count = end - first < BLOCK ? end - first : BLOCK, width = keys_width(grouping);
  Row rows[BLOCK];
  bool is_in_none[BLOCK];
  double values[BLOCK];
  for (size_t i = 0; i < count; i++) {
    rows[i] = first + (Row)i;
    is_in_none[i] = !types_hold(grouping->holders, world->agents.type[first + i]);
    keys[i] = 0;
  }
  for (size_t key = 0; key < grouping->count; key++) {
    double least = key_settings(world->model)->least[grouping->fields[key]],
           none = key_settings(world->model)->none[grouping->fields[key]];
    agents_load(&world->agents, world->model, grouping->fields[key], 0, rows, count, values);
    for (size_t i = 0; i < count; i++) {
      is_in_none[i] |= (values[i] < least) | (values[i] == none);
      keys[i * width + key] = maths_bits(values[i] + 0);
    }
  }
  for (size_t key = 0; key < width; key++)
    for (size_t i = 0; i < count; i++) keys[i * width + key] |= -(uint64_t)is_in_none[i];
  return count;
}

static bool has_keys(const KeyNumbering *groups, uint32_t group, const uint64_t *keys) {
  const uint64_t *known = key_numbering_keys(groups, group);
  bool same = known[0] == keys[0];
  for (size_t key = 1; key < groups->width; key++) same &= known[key] == keys[key];
  return same;
}

// Returns whether any row has changed its group.
static bool follow_keys(KeyIndex *index, const World *world) {
  KeyNumbering *groups = &index->groups;
  Row owned = world->agents.table.owned;
  size_t known = index->group_of.count;
  bool changed = known != owned;
  LIST_RESIZE(index->group_of, owned);
  uint32_t *group_of = index->group_of.items, last = NO_GROUP;
  if (owned > known) memset(group_of + known, 0, (owned - known) * sizeof *group_of);
  uint64_t block[BLOCK * MAX_KEYS];
  for (Row row = 0; row < owned;) {
    const uint64_t *keys = block;
    for (size_t left = keys_load(world, index->grouping, row, owned, block); left-- > 0;
         row++, keys += groups->width) {
      if (has_keys(groups, group_of[row], keys)) continue;
      changed = true;
      if (!has_keys(groups, last, keys))
        last = keys[0] == NO_KEY ? NO_GROUP : key_numbering_add(groups, keys);
      group_of[row] = last;
    }
  }
  return changed;
}

static void enter_in_directory(KeyIndex *index, Comm *comm) {
  uint32_t *sizes = NEW(uint32_t, key_index_groups(index));
  for (size_t row = 0; row < index->group_of.count; row++) sizes[index->group_of.items[row]]++;
  key_directory_make(&index->directory, &index->groups, sizes, comm);
  free(sizes);
}

void key_index_update(KeyIndex *index, World *world, bool have_rows_moved) {
  enum { HAS_CHANGED, HAS_NEW_GROUPS };
  if (!have_rows_moved && !index->keys_change && index->rows_at == world->halo.builds) return;
  index->rows_at = world->halo.builds + have_rows_moved;
  bool is_fresh = index->version == 0 || index->groups.count > 2 * (size_t)index->fresh_count + SPARE_GROUPS;
  if (is_fresh) {
    key_numbering_clear(&index->groups);
    index->group_of.count = 0;
  }
  uint32_t before = index->groups.count;
  bool changed = follow_keys(index, world);
  if (is_fresh) index->fresh_count = index->groups.count;
  uint64_t seen[] = {
      [HAS_CHANGED] = changed || is_fresh, [HAS_NEW_GROUPS] = is_fresh || index->groups.count > before};
  comm_sum(world->comm, seen, LENGTH(seen));
  index->version += seen[HAS_CHANGED] > 0;
  if (seen[HAS_NEW_GROUPS] && world->comm->size > 1) enter_in_directory(index, world->comm);
}

void key_index_look_up(const KeyIndex *index, const World *world, Row first, Row end, uint32_t *groups) {
  uint64_t block[BLOCK * MAX_KEYS];
  while (first < end) {
    size_t count = keys_load(world, index->grouping, first, end, block);
    for (size_t i = 0; i < count; i++)
      *groups++ = key_numbering_find(&index->groups, block + i * index->groups.width);
    first += (Row)count;
  }
}

bool key_index_validate(const KeyIndex *index, const World *world, Error *error) {
  Row owned = world->agents.table.owned;
  if (index->keys_change || index->rows_at != world->halo.builds) return true;
  uint32_t *groups = NEW(uint32_t, owned);
  key_index_look_up(index, world, 0, owned, groups);
  bool good = INVARIANT(error, index->group_of.count == owned) &&
              INVARIANT(error, memcmp(groups, index->group_of.items, owned * sizeof *groups) == 0);
  free(groups);
  return good;
}
