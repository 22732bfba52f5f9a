// Competing claims: of all the agents that claim one target in a step, under any rule, one wins.
#pragma once

#include "partition/sparse_exchange.h"
#include "world/world.h"

SparseExchange claims_open(void);
// `target` may be a ghost.
void claims_bid(SparseExchange *bids, const World *world, uint32_t rule, Row claimant, Row target);
// Collective. Adds the row + 1 of each of this rank's winners to won[rule], and frees the bids.
void claims_resolve(SparseExchange *bids, const World *world, Map *won);
