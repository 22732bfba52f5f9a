// The group of each of a rank's agents, under one grouping.
#pragma once

#include "features/keys/directory.h"
#include "world/world.h"

typedef struct {
  const KeyGrouping *grouping;
  bool keys_change;
  KeyNumbering groups;     // some of which may have lost all their members
  uint32_t fresh_count;    // how many there were when they were last numbered anew
  LIST(uint32_t) group_of; // by owned row
  KeyDirectory directory;
  uint64_t rows_at; // the halo's count of builds, when it was last brought up to date
  uint64_t version; // counts the updates in which a row has changed its group, on any rank
} KeyIndex;

KeyIndex key_index_create(const Model *model, const KeyGrouping *grouping);
void key_index_free(KeyIndex *index);
// Collective. Follows the keys and the rows. Rows that have moved since the halo was built need the flag.
void key_index_update(KeyIndex *index, World *world, bool have_rows_moved);
// Of these rows, which may be ghosts, by their present keys. NO_GROUP also if this rank has no such group.
void key_index_look_up(const KeyIndex *index, const World *world, Row first, Row end, uint32_t *groups);
// Not collective. Checks it against the columns, if it claims to be up to date.
bool key_index_validate(const KeyIndex *index, const World *world, Error *error);

// The keys of up to BLOCK rows from `first` on, a row after another. All are NO_KEY for one that is in no
// group. Returns how many rows that was.
size_t keys_load(const World *world, const KeyGrouping *grouping, Row first, Row end, uint64_t *keys);

// Without keys, a group still has one to be numbered by.
static inline size_t keys_width(const KeyGrouping *grouping) {
  return grouping->count > 0 ? grouping->count : 1;
}
static inline size_t key_index_groups(const KeyIndex *index) {
  return (size_t)index->groups.count + 1;
}
