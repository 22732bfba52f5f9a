// The members of each group while agents take turns, ghosts included. It follows births and removals, and
// keeps each group in the order of a hash of its ids, so that a draw does not depend on how it came to be.
#pragma once

#include "features/keys/members.h"

// A group has a run of buckets, each a sorted chain of rows. All zeros is a valid one.
typedef struct {
  KeyMembers *members;
  Row listed;                  // the rows from this one on were added in the turns
  LIST(uint32_t) first_bucket; // by group, and one more
  RowList heads;               // by bucket
  LIST(uint32_t) sizes;        // a Fenwick tree over the buckets
  RowList next;                // by row
  LIST(uint32_t) group_of;     // likewise
} KeyRoster;

// From lists that are up to date.
void key_roster_fill(KeyRoster *roster, KeyMembers *members, const World *world);
void key_roster_add(KeyRoster *roster, const World *world, Row row);
void key_roster_remove(KeyRoster *roster, const World *world, Row row);
// These two fail, and find none, if the group is too large. The first adds the others of the asker's group.
void key_roster_find(const KeyRoster *roster, const World *world, Row asker, RowList *found, Error *error);
// One of those, or ROW_NONE.
Row key_roster_draw(const KeyRoster *roster, const World *world, Row asker, uint64_t random, Error *error);
void key_roster_free(KeyRoster *roster);
