// Transfers: an amount of a variable leaves one agent and reaches another, or stays where it is.
#pragma once

#include "language/vocabulary.h"
#include "partition/sparse_exchange.h"

// One that an agent has asked for in this step.
typedef struct {
  const Action *action;
  Row actor, partner;
  double amount; // negative if the partner is to pay
} PendingTransfer;

typedef LIST(PendingTransfer) PendingTransfers;

// Its value is what the actor gives to the target, and its field is what that is of.
extern const ActionType TRANSFER_ACTION;

// AMOUNT of NAME to AGENT, or from AGENT.
void transfers_read(Parser *parser, const Word *word, Action action, ActionList *actions);
// Collective. Carries them out, and empties the list.
void transfers_commit(PendingTransfers *transfers, struct World *world, Error *error);
