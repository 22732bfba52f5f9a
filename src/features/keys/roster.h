// The members of each group while agents take turns, ghosts included. It follows births, removals and changes
// of keys, and keeps each group in the order of a hash of its ids, so that a draw does not depend on how it
// came to be.
#pragma once

#include "features/keys/members.h"

typedef struct {
  Row head;      // of a sorted chain of rows
  uint32_t size; // a node of its group's Fenwick tree
} KeyBucket;

typedef LIST(KeyBucket) KeyBuckets;

// A group's run of buckets, and how many members those hold.
typedef struct {
  size_t first;
  uint32_t buckets, size;
} KeyRun;

// All zeros is a valid one.
typedef struct {
  KeyMembers *members;
  KeyNumbering founded; // the groups that the index lacks, which come after its own
  LIST(KeyRun) runs;    // by group
  KeyBuckets buckets;
  size_t abandoned;        // the buckets that are in no run
  RowList next;            // by row
  LIST(uint32_t) group_of; // likewise, for those that have arrived
} KeyRoster;

// From lists that are up to date.
void key_roster_fill(KeyRoster *roster, KeyMembers *members, const World *world);
// The row is about to be given to another agent, as are any after it.
void key_roster_forget(KeyRoster *roster, const World *world, Row row);
// An agent that comes back is in the group that it left.
void key_roster_add(KeyRoster *roster, const World *world, Row row);
void key_roster_remove(KeyRoster *roster, const World *world, Row row);
// Moves an agent to the group of its present keys. Only a lone rank has all of that group.
void key_roster_regroup(KeyRoster *roster, const World *world, Row row);
// These two fail, and find none, if the group is too large. The first adds the others of the asker's group.
void key_roster_find(const KeyRoster *roster, const World *world, Row asker, RowList *found, Error *error);
// One of those, or ROW_NONE.
Row key_roster_draw(const KeyRoster *roster, const World *world, Row asker, uint64_t random, Error *error);
void key_roster_free(KeyRoster *roster);
