// Lists of each group's members, ghosts included, for the queries and actions that need pairs.
#pragma once

#include "features/keys/index.h"

// For one search. Start with the first three, and zeros.
typedef struct {
  TypeSet types;
  KeyIndex *index;
  uint32_t most;  // a larger group gets no ghosts
  bool is_wanted; // it has been used, so its ghosts are worth keeping
  // The halo's count of builds and the index's version, for which the ghosts were chosen and the lists made.
  uint64_t ghosts_at[2], listed_at[2];
  uint64_t extended_for; // the version for which the halo was last extended
  LIST(uint32_t) starts; // by group, and one more
  RowList rows;
  LIST(bool) is_too_large;  // by group
  uint64_t asked, answered; // since the last preparation
} KeyMembers;

// Collective. Adds the members that other ranks need. The halo is about to be built.
void key_members_add_ghosts(KeyMembers *members, World *world, SendList *copies);
// Collective. Brings the lists up to date with the index, and may extend the halo. Returns whether ghosts are
// missing that would be worth keeping.
bool key_members_prepare(KeyMembers *members, World *world);

// Whether the group got no ghosts, since it had over `most` members.
bool key_members_are_withheld(const KeyMembers *members, uint32_t group);
// Counts an asker's pairs, and fails if they are too many.
bool key_members_may_list(KeyMembers *members, const World *world, uint32_t group, uint32_t pairs,
                          Error *error);
// Adds the others of the asker's group. It fails, and finds none, if they are too many.
void key_members_find(KeyMembers *members, const World *world, Row asker, RowList *found, Error *error);
void key_members_free(KeyMembers *members);
