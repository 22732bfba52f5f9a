// Gives new agents their first values.
#pragma once

#include "rules/machine.h"

// Start with the machine, and zeros.
typedef struct Nursery {
  Machine *machine;
  LIST(const Routine *) routines;
  Map routine_of; // by the address of an action
} Nursery;

void nursery_free(Nursery *nursery);
// For rows from `first` up, which have an id, a type and a place: their types' defaults.
void nursery_set_defaults(Nursery *nursery, Row first, Error *error);
// Takes each of the actions in turn for rows from `first` up.
void nursery_apply(Nursery *nursery, const ActionList *settings, Row first, Error *error);
// Both of those, for a supply's agents.
void nursery_finish(Nursery *nursery, const Supply *supply, Row first, Error *error);

// Makes this rank's share of `total` agents of a random supply, and returns the row of the first. With an
// `id_base` of 0 they are newborn; otherwise agent i has that id plus i.
Row nursery_scatter(Nursery *nursery, const Supply *supply, uint64_t total, uint64_t id_base, Error *error);

// The same, as the continuous box does it.
Row nursery_scatter_in_box(Nursery *nursery, const Supply *supply, uint64_t total, uint64_t id_base,
                           Error *error);
// The part of that which gives some of the agents their ids and types, and leaves them to be placed.
Row nursery_add_share(Nursery *nursery, const Supply *supply, Share share, uint64_t id_base, Error *error);
// Whether this rank can hold `added` more agents. If not, says so.
bool nursery_has_room(const Nursery *nursery, uint64_t added, Origin origin, Error *error);
