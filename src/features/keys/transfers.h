// Transfers: an amount of a variable leaves one agent and reaches another, or stays where it is.
#pragma once

#include "features/keys/entries.h"
#include "language/vocabulary.h"
#include "partition/sparse_exchange.h"

// Those of a step. All zeros is none. The lists keep their room from step to step.
typedef struct {
  SparseExchange payments;
  KeyEntries order;
} PendingTransfers;

// Its value is what the actor gives to the target, and its field is what that is of.
extern const ActionType TRANSFER_ACTION;

// AMOUNT of NAME to AGENT, or from AGENT.
void transfers_read(Parser *parser, const Word *word, Action action, ActionList *actions);
// Collective. Carries them out, and leaves none.
void transfers_commit(PendingTransfers *transfers, struct World *world, Error *error);
void transfers_free(PendingTransfers *transfers);
