#include "rules/claims.h"

#include "rules/effects.h"

typedef struct {
  uint64_t target, lot, id;
  uint32_t rule;
  Row claimant;
} Bid;

Mail claims_open(void) {
  return MAIL_OF(Bid);
}

void claims_bid(Mail *bids, const World *world, uint32_t rule, Row claimant, Row target) {
  const Table *table = &world->agents.table;
  Row ticket;
  int judge = target < table->owned ? world->comm->rank : halo_owner(&world->halo, target, &ticket);
  uint64_t id = table->id[claimant];
  mail_post(bids, judge,
            &(Bid){table->id[target], effects_lot(world, id, table->id[target]), id, rule, claimant});
}

static bool beats(const Bid *a, const Bid *b) {
  return a->lot != b->lot ? a->lot < b->lot : a->id != b->id ? a->id < b->id : a->rule < b->rule;
}

void claims_settle(Mail *bids, const World *world, Map *won) {
  mail_deliver(bids, world->comm);
  Mail winners = claims_open();
  Map winner_of = {0};
  for (size_t i = 0; i < mail_count(bids); i++) {
    const Bid *bid = mail_record(bids, i);
    uint32_t at = map_add(&winner_of, bid->target, (uint32_t)mail_count(&winners));
    if (at == mail_count(&winners)) mail_post(&winners, bids->ranks.items[i], bid);
    Bid *best = mail_record(&winners, at);
    if (!beats(bid, best)) continue;
    *best = *bid;
    winners.ranks.items[at] = bids->ranks.items[i];
  }
  mail_deliver(&winners, world->comm);
  for (size_t i = 0; i < mail_count(&winners); i++) {
    const Bid *bid = mail_record(&winners, i);
    map_add(&won[bid->rule], (uint64_t)bid->claimant + 1, 0);
  }
  map_free(&winner_of);
  mail_free(&winners);
  mail_free(bids);
}
