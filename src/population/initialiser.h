// Gives new agents their first values.
#pragma once

#include "rules/machine.h"

// Start with the machine, and zeros.
typedef struct Initialiser {
  Machine *machine;
  LIST(const Routine *) routines;
  Map routine_of;                   // by the address of an action
  uint64_t id_for_zero;             // that agent 0 of a starting file was given, or 0 if there is none
  const struct DrawnGroups *groups; // while the agents of such a source get their settings; or NULL
} Initialiser;

void initialiser_free(Initialiser *initialiser);
// For rows from `first` up, which have an id, a type and a place: their types' defaults.
void initialiser_set_defaults(Initialiser *initialiser, Row first, Error *error);
// Takes each of the actions in turn for rows from `first` up.
void initialiser_apply(Initialiser *initialiser, const ActionList *settings, Row first, Error *error);
// Both of those, for a source's agents.
void initialiser_finish(Initialiser *initialiser, const Source *source, Row first, Error *error);

// Makes this rank's share of `total` agents of a random source, and returns the row of the first. With an
// `id_base` of 0 they are newborn; otherwise agent i has that id plus i.
Row initialiser_scatter(Initialiser *initialiser, const Source *source, uint64_t total, uint64_t id_base,
                        Error *error);

// The same, as the continuous box does it.
Row initialiser_scatter_in_box(Initialiser *initialiser, const Source *source, uint64_t total,
                               uint64_t id_base, Error *error);
// The part of that which gives some of the agents their ids and types, and leaves them to be placed.
Row initialiser_add_share(Initialiser *initialiser, const Source *source, Share share, uint64_t id_base,
                          Error *error);
// Whether this rank can hold `added` more agents. If not, says so.
bool initialiser_has_room(const Initialiser *initialiser, uint64_t added, Origin origin, Error *error);
