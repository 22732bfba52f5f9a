// Moves agents to the sites that they have chosen. Of several that want one site, one gets it by random
// priority.
#pragma once

#include "features/sites/sites.h"

typedef struct {
  Row site, agent;   // on its way to another rank, the first is a remote index
  uint64_t priority; // the lowest wins
} SiteBid;

// Scratch. All zeros is a new one.
typedef struct {
  LIST(SiteBid) bids;
  LIST(uint32_t) best; // by site: a bid's index
  RowList chosen;      // the agents that bid, and later the bids that win
} Transport;

// Collective. Rows from `first_newborn` on are on their parents' sites; those that win no other are removed.
void transport_carry_out(Transport *transport, World *world, Row first_newborn);
// Whether an agent may go where it has chosen to.
static inline bool transport_is_free(const World *world, Row row) {
  const Agents *agents = &world->agents;
  return !(world->fate.items[row] & FATE_REMOVED) & (agents->motion[row].mass > 0) &
         !(agents->reaction && agents->reaction[row] == REACTION_JOINED);
}
// Puts an agent on the site that it has won.
void transport_move(World *world, Row row, Row site, bool is_newborn);
void transport_free(Transport *transport);
