// The agents of some types, sorted and dealt out evenly among the ranks. One can then be found by its id or
// by its place in the order, wherever it lives.
#pragma once

#include "world/world.h"

typedef struct {
  uint64_t key, id;
  Row row;
  int rank;
} RosterEntry;

typedef struct {
  uint64_t total;
  LIST(RosterEntry) entries;           // this rank's
  uint64_t *first_places, *first_keys; // by rank
  const Comm *comm;
} Roster;

// Collective. With a salt of 0 the keys are the ids; any other shuffles them.
Roster roster_make(World *world, TypeSet types, uint64_t salt);
void roster_free(Roster *roster);

// `wanted` is a key or else a place. The first gives the rank on which to ask the second, which gives NULL if
// there is no such agent.
int roster_holder(const Roster *roster, uint64_t wanted, bool is_key);
const RosterEntry *roster_find(const Roster *roster, uint64_t wanted, bool is_key);
