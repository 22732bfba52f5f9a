// Moves agents to the sites that they have chosen. Of several that want one site, one gets it by lot.
#pragma once

#include "features/sites/sites.h"

typedef struct {
  Row site, agent; // on its way to another rank, the first is a ticket
  uint64_t lot;    // the lowest wins
} Bid;

// Scratch. All zeros is a new one.
typedef struct {
  LIST(Bid) bids;
  LIST(uint32_t) best; // by site: a bid's index
  RowList chosen;      // the agents that bid, and later the bids that win
} Transport;

// Collective. Rows from `first_newborn` on are on their parents' sites; those that win no other are removed.
void transport_carry_out(Transport *transport, World *world, Row first_newborn);
void transport_free(Transport *transport);
