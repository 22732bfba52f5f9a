// Draws a random member of each asker's group. A group's candidates stand in the order of their levels, and
// then of a hash of their ids, and the asker draws a place in that order.
#pragma once

#include "base/random.h"
#include "features/keys/candidates.h"

typedef struct {
  Row row;
  uint32_t next; // an index + 1, or 0
} KeyLink;

// The candidates of a group. They are a chain of links until someone asks, and then a run of sorted entries.
typedef struct {
  uint32_t first, sorted; // the second is their count, or 0 while they are a chain; or else KEYS_DRAWN_AFAR
} KeyChain;

#define KEYS_DRAWN_AFAR UINT32_MAX

// All zeros is a valid one.
typedef struct {
  RandomKey key;
  LIST(KeyChain) chains; // by group
  LIST(uint32_t) used;   // the groups whose chains may not be zeros
  LIST(KeyLink) links;
  LIST(uint64_t) ids; // of the links' agents. Empty if the order depends on levels or on other ranks
  KeyEntries sorted;
  RowList drawn; // by row, for the groups that are drawn afar; ROW_NONE if there is none
} KeyPicks;

// Collective. It may extend the halo.
void key_picks_prepare(KeyPicks *picks, KeyInputs *inputs, Machine *machine, Error *error);
// `thresholds` is NULL unless the query compares.
void key_picks_answer(KeyPicks *picks, const KeyInputs *inputs, const World *world, const Frame *frame,
                      const double *thresholds, double *out);
void key_picks_free(KeyPicks *picks);

// The rest is for far_picks.c.
static inline KeyEntry key_entry_of(const KeyInputs *inputs, const World *world, uint32_t group, Row row) {
  return (KeyEntry){key_level_of(inputs, row), random_scramble(world->agents.table.id[row]), group, row};
}

#define NO_PLACE UINT64_MAX

// Given where the candidates on each side of the threshold end: the place that an asker draws among all of
// them but itself, or NO_PLACE.
uint64_t key_picks_draw(const KeyPicks *picks, const KeyInputs *inputs, const World *world, Row asker,
                        double threshold, const uint64_t ends[LEVEL_SIDES]);
// Collective. Draws for the askers in the groups that are drawn afar, and fetches their partners. `counts`
// has the partial totals of each such group's candidates over all ranks.
void key_picks_draw_afar(KeyPicks *picks, const KeyInputs *inputs, const SparseExchange *counts,
                         Machine *machine, Error *error);
