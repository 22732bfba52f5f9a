// Finds the winner among the agents that claim each target.
#include "rules/claims.h"

#include "base/contest.h"
#include "rules/effects.h"

typedef struct {
  uint64_t target;
  Contender contender;
  uint32_t rule;
  Row claimant;
} Bid;

SparseExchange claims_open(void) {
  return SPARSE_EXCHANGE_OF(Bid);
}

void claims_bid(SparseExchange *bids, const World *world, uint32_t rule, Row claimant, Row target) {
  const Table *table = &world->agents.table;
  Row remote_index;
  int judge = target < table->owned ? world->comm->rank : halo_owner(&world->halo, target, &remote_index);
  Contender contender =
      contest_enter(contest_key(world->model->seed, world->step), table->id[claimant], table->id[target]);
  sparse_send(bids, judge, &(Bid){table->id[target], contender, rule, claimant});
}

static bool beats(const Bid *a, const Bid *b) {
  int order = contest_order(a->contender, b->contender);
  return order ? order < 0 : a->rule < b->rule;
}

void claims_resolve(SparseExchange *bids, const World *world, Map *won) {
  sparse_exchange(bids, world->comm);
  SparseExchange winners = claims_open();
  Map winner_of = {0};
  for (size_t i = 0; i < sparse_count(bids); i++) {
    const Bid *bid = sparse_record(bids, i);
    uint32_t at = map_add(&winner_of, bid->target, (uint32_t)sparse_count(&winners));
    if (at == sparse_count(&winners)) sparse_send(&winners, bids->ranks.items[i], bid);
    Bid *best = sparse_record(&winners, at);
    if (!beats(bid, best)) continue;
    *best = *bid;
    winners.ranks.items[at] = bids->ranks.items[i];
  }
  sparse_exchange(&winners, world->comm);
  for (size_t i = 0; i < sparse_count(&winners); i++) {
    const Bid *bid = sparse_record(&winners, i);
    map_add(&won[bid->rule], (uint64_t)bid->claimant + 1, 0);
  }
  map_free(&winner_of);
  sparse_free(&winners);
  sparse_free(bids);
}
