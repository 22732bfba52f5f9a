#include "motion/transport.h"

#include "base/random.h"

#include <string.h>

static bool may_move(const World *world, Row row) {
  const Agents *agents = &world->agents;
  return !(world->fate.items[row] & FATE_REMOVED) && agents->motion[row].mass > 0 &&
         !(agents->reaction && agents->reaction[row] == REACTION_JOINED);
}

static void place_bid(Transport *transport, const World *world, RandomKey key, Bid bid) {
  uint32_t *best = &transport->best.items[bid.site];
  LIST_PUSH(transport->bids, bid);
  if (*best) {
    uint64_t site = world->sites->graph.table.id[bid.site], rival = transport->bids.items[*best - 1].id;
    uint64_t lot = random_word(key, bid.id, site), rivals_lot = random_word(key, rival, site);
    if (lot != rivals_lot ? lot > rivals_lot : bid.id > rival) return;
  }
  *best = (uint32_t)transport->bids.count;
}

static void move(World *world, Row row, Row site, bool is_newborn) {
  Sites *sites = world->sites;
  Agents *agents = &world->agents;
  if (is_newborn) {
    world->fate.items[row] = 0;
  } else {
    sites->tenant[agents->site_row[row]] = 0;
    Vec way = box_offset(world->box, agents->place[row], sites->graph.place[site]);
    motion_set(&agents->motion[row], vec_scale(way, 1 / world->model->dt));
  }
  sites_put(sites, agents, row, site);
}

static void gather_bids(Transport *transport, World *world, Row first_newborn, RandomKey key, Mail *abroad) {
  const Sites *sites = world->sites;
  for (Row row = 0; row < world->agents.table.owned; row++) {
    Bid bid = {sites->destination.items[row], row, world->agents.table.id[row]};
    if (row >= first_newborn) world->fate.items[row] = FATE_REMOVED;
    if (bid.site == ROW_NONE || (row < first_newborn && !may_move(world, row))) continue;
    if (bid.site < sites->graph.table.owned)
      place_bid(transport, world, key, bid);
    else
      mail_post(abroad, halo_owner(&sites->graph.halo, bid.site, &bid.site), &bid);
  }
}

void transport_carry_out(Transport *transport, World *world, Row first_newborn) {
  Sites *sites = world->sites;
  RandomKey key = random_key(world->model->seed, world->step, PURPOSE_RIVALRY);
  Mail mail = MAIL_OF(Bid), winners = MAIL_OF(Row);
  if (transport->best.count != sites->graph.table.owned) {
    LIST_RESIZE(transport->best, sites->graph.table.owned);
    memset(transport->best.items, 0, transport->best.count * sizeof(uint32_t));
  }
  transport->bids.count = 0;
  gather_bids(transport, world, first_newborn, key, &mail);
  size_t own = transport->bids.count;
  mail_deliver(&mail, world->comm);
  for (size_t i = 0; i < mail_count(&mail); i++) {
    Bid bid = *(const Bid *)mail_record(&mail, i);
    bid.site = halo_redeem(&sites->graph.halo, mail.ranks.items[i], bid.site);
    place_bid(transport, world, key, bid);
  }
  for (size_t i = 0; i < transport->bids.count; i++) {
    Bid bid = transport->bids.items[i];
    if (transport->best.items[bid.site] != i + 1) continue;
    transport->best.items[bid.site] = 0;
    if (i < own)
      move(world, bid.agent, bid.site, bid.agent >= first_newborn);
    else
      mail_post(&winners, mail.ranks.items[i - own], &bid.agent);
  }
  mail_deliver(&winners, world->comm);
  for (size_t i = 0; i < mail_count(&winners); i++) {
    Row row = *(const Row *)mail_record(&winners, i);
    move(world, row, sites->destination.items[row], row >= first_newborn);
  }
  mail_free(&winners);
  mail_free(&mail);
}

void transport_free(Transport *transport) {
  free(transport->bids.items);
  free(transport->best.items);
}
