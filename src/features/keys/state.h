// What a rank works out about groups. All of it follows from the agents, so no checkpoint holds any.
#pragma once

#include "features/keys/group_totals.h"
#include "features/keys/members.h"
#include "features/keys/picks.h"
#include "features/keys/roster.h"
#include "features/keys/transfers.h"
#include "features/keys/turn_plan.h"

typedef struct {
  KeyInputs inputs;
  KeyTotals totals; // a query has one of these two
  KeyPicks picks;
  uint64_t prepared_at;
} KeyAnswers;

typedef struct {
  const Core *core;
  uint64_t preparations;
  KeyIndex *indices;         // by grouping
  uint64_t *indexed_at;      // likewise
  KeyAnswers *answers;       // by query
  KeyCandidates *candidates; // as many as those, at most
  KeyMembers *members;       // by search
  uint64_t *listed_at;       // likewise
  bool wants_ghosts;         // to be chosen anew in the next exchange
  PendingTransfers transfers;
  KeyTurnPlan turn_plan;
  bool is_in_turns;
  KeyRoster *rosters; // by search
} KeyState;

static inline KeyState *key_state(const World *world) {
  return world->states[keys_feature.slot];
}

// In answers.c.
void keys_create(Core *core);
void keys_free(World *world);
// As Feature.prepare_queries.
void keys_prepare(Machine *machine, const Routine *const *routines, size_t count);
// Collective. On an exchanged world, before turns begin or go on.
void keys_prepare_turns(World *world);
// As Feature.add_ghosts.
void keys_add_ghosts(World *world, SendList *copies);
