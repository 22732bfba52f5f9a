// Resolves agents' bids for sites, and moves the winners.
// Who bids and who wins cannot be foreseen, so the loops here have no branches on either.
#include "features/sites/transport.h"

#include "base/contest.h"
#include "base/random.h"

#include <string.h>

// The data of a site is asked for this many bids before its use, or this many moves.
enum { BIDS_AHEAD = 128, MOVES_AHEAD = 32 };

void transport_move(World *world, Row row, Row site, bool is_newborn) {
  Sites *sites = sites_of(world);
  Agents *agents = &world->agents;
  if (is_newborn) {
    world->fate.items[row] = 0;
  } else {
    sites->occupant_type[site_columns(agents)->site_row[row]] = 0;
    Vec way = box_offset(world->box, agents->position[row], sites->graph.position[site]);
    motion_set(&agents->motion[row], vec_scale(way, 1 / world->model->dt));
  }
  sites_put(sites, agents, row, site);
  sites->has_moves = true;
}

static void list_bidders(RowList *bidders, World *world, Row first_newborn) {
  const Agents *agents = &world->agents;
  const Row *destination = sites_of(world)->destination.items;
  LIST_RESERVE(*bidders, agents->table.owned + 1);
  Row *rows = bidders->items;
  size_t count = 0;
  for (Row row = 0; row < first_newborn; row++) {
    rows[count] = row;
    count += destination[row] != ROW_NONE;
  }
  // In a second pass, so that the other columns are not read for those that stay.
  size_t willing = count;
  count = 0;
  for (size_t i = 0; i < willing; i++) {
    Row row = rows[count] = rows[i];
    count += transport_is_free(world, row);
  }
  for (Row row = first_newborn; row < agents->table.owned; row++) {
    world->fate.items[row] = FATE_REMOVED;
    rows[count] = row;
    count += destination[row] != ROW_NONE;
  }
  bidders->count = count;
}

// The first bid is one that any other beats. Priorities differ wherever ids do.
static void gather_bids(Transport *transport, const World *world, SparseExchange *abroad) {
  const Sites *sites = sites_of(world);
  uint64_t salt = contest_salt(contest_key(world->model->seed, world->step));
  LIST_RESERVE(transport->bids, transport->chosen.count + 1);
  SiteBid *next = transport->bids.items;
  *next++ = (SiteBid){.priority = UINT64_MAX};
  for (size_t i = 0; i < transport->chosen.count; i++) {
    Row row = transport->chosen.items[i];
    *next = (SiteBid){sites->destination.items[row], row,
                      contest_unique_priority(salt, world->agents.table.id[row])};
    if (next->site < sites->graph.table.owned)
      next++;
    else
      sparse_send(abroad, halo_owner(&sites->graph.halo, next->site, &next->site), next);
  }
  transport->bids.count = (size_t)(next - transport->bids.items);
}

static void choose_winners(Transport *transport) {
  const SiteBid *bids = transport->bids.items;
  uint32_t *best = transport->best.items, count = (uint32_t)transport->bids.count;
  for (uint32_t i = 1; i < count; i++) {
    if (i + BIDS_AHEAD < count) __builtin_prefetch(best + bids[i + BIDS_AHEAD].site);
    uint32_t rival = best[bids[i].site], wins = bids[i].priority <= bids[rival].priority;
    best[bids[i].site] = rival + wins * (i - rival);
  }
  LIST_RESERVE(transport->chosen, count);
  Row *winners = transport->chosen.items;
  size_t kept = 0;
  for (uint32_t i = 1; i < count; i++) {
    if (i + BIDS_AHEAD < count) __builtin_prefetch(best + bids[i + BIDS_AHEAD].site);
    uint32_t winner = best[bids[i].site];
    best[bids[i].site] = winner * (winner != i);
    winners[kept] = i;
    kept += winner == i;
  }
  transport->chosen.count = kept;
}

static void fetch_site(const Sites *sites, Row site) {
  __builtin_prefetch(sites->graph.table.id + site);
  __builtin_prefetch(sites->graph.position + site);
  __builtin_prefetch(sites->occupant + site);
  __builtin_prefetch(sites->occupant_type + site);
}

void transport_carry_out(Transport *transport, World *world, Row first_newborn) {
  Sites *sites = sites_of(world);
  SparseExchange exchange = SPARSE_EXCHANGE_OF(SiteBid), winners = SPARSE_EXCHANGE_OF(Row);
  if (transport->best.count != sites->graph.table.owned) {
    LIST_RESIZE(transport->best, sites->graph.table.owned);
    memset(transport->best.items, 0, transport->best.count * sizeof(uint32_t));
  }
  list_bidders(&transport->chosen, world, first_newborn);
  gather_bids(transport, world, &exchange);
  size_t own = transport->bids.count;
  sparse_exchange(&exchange, world->comm);
  for (size_t i = 0; i < sparse_count(&exchange); i++) {
    SiteBid bid = *(const SiteBid *)sparse_record(&exchange, i);
    bid.site = halo_owned_row(&sites->graph.halo, exchange.ranks.items[i], bid.site);
    LIST_PUSH(transport->bids, bid);
  }
  choose_winners(transport);
  const SiteBid *bids = transport->bids.items;
  const Row *chosen = transport->chosen.items;
  for (size_t i = 0, count = transport->chosen.count; i < count; i++) {
    if (i + MOVES_AHEAD < count) fetch_site(sites, bids[chosen[i + MOVES_AHEAD]].site);
    SiteBid bid = bids[chosen[i]];
    if (chosen[i] < own)
      transport_move(world, bid.agent, bid.site, bid.agent >= first_newborn);
    else
      sparse_send(&winners, exchange.ranks.items[chosen[i] - own], &bid.agent);
  }
  sparse_exchange(&winners, world->comm);
  for (size_t i = 0; i < sparse_count(&winners); i++) {
    Row row = *(const Row *)sparse_record(&winners, i);
    transport_move(world, row, sites->destination.items[row], row >= first_newborn);
  }
  sparse_free(&winners);
  sparse_free(&exchange);
}

void transport_free(Transport *transport) {
  free(transport->bids.items);
  free(transport->best.items);
  free(transport->chosen.items);
}
